package souktest

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"souk/internal/testkit/expect"
)

// template is the data folder that Prepared copies. Main removes it.
var template struct {
	once sync.Once
	dir  string
	made bool
}

// Prepared makes a user whose data folder has had its first start: it has a local network with the built-in workers
// listed, and has spent nothing. That halves the time of the next start. All such folders have the same keys.
func Prepared(tb testing.TB, env ...string) *User {
	tb.Helper()
	template.once.Do(func() {
		template.dir = expect.Must(os.MkdirTemp("", "souktest"))
		(&User{tb: tb, Dir: template.dir}).Must("plan", "2+2")
		template.made = true
	})
	if !template.made {
		tb.Fatal("another test failed to make the prepared data folder")
	}
	return (&User{Dir: template.dir, Env: env}).Clone(tb)
}

// Clone gives another user a copy of the data folder, on which no node may be running.
func (u *User) Clone(tb testing.TB) *User {
	tb.Helper()
	clone := New(tb, u.Env...)
	expect.NoError(tb, os.CopyFS(clone.Dir, os.DirFS(u.Dir)))
	for _, key := range expect.Must(filepath.Glob(filepath.Join(clone.Dir, "keys", "*"))) {
		expect.NoError(tb, os.Chmod(key, 0o600))
	}
	return clone
}
