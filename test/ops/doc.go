// Package ops tests what an operator relies on: overload, metrics, logs, stopping, pruning, and backups.
package ops
