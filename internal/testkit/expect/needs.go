package expect

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Data returns the folder of public evaluation data that SOUK_TEST_DATA names.
func Data(tb testing.TB) string {
	tb.Helper()
	dir := os.Getenv("SOUK_TEST_DATA")
	if dir == "" {
		Missing(tb, "data", "set SOUK_TEST_DATA to the folder of public evaluation data")
	}
	return dir
}

// Program returns the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name, "install it and put it on PATH")
	}
	return path
}

// Missing ends a test that lacks the named need: as a failure if the need is required, else as a skip.
func Missing(tb testing.TB, need, remedy string) {
	tb.Helper()
	if slices.Contains(strings.Split(os.Getenv("SOUK_TEST_REQUIRE"), ","), need) {
		tb.Fatalf("needs %s, which SOUK_TEST_REQUIRE demands: %s", need, remedy)
	}
	tb.Skipf("needs %s: %s", need, remedy)
}
