// Package faults holds the test that runs souk's processes under lost messages, lying workers and kill -9, and lets the
// chain judge the outcome. docs/reference/paying.md describes it.
package faults
