// Package nodes tests several souk serve processes on one PostgreSQL database. test/faults runs them under its judge.
package nodes
