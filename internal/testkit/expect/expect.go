// Package expect holds the few assertions that the tests share, and finds what some tests need beyond Go.
//
// A test that lacks a need is skipped. CI sets SOUK_TEST_REQUIRE to a comma-separated list of needs ("data,node"), which
// turns their skips into failures.
package expect

import (
	"strings"
	"testing"
)

// Equal fails a test, which goes on, if two values differ.
func Equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// Contains fails a test, which goes on, for each part that a text lacks.
func Contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// NoError ends a test at an error.
func NoError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Must gives the result of a step of a test's set-up, and panics at an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
