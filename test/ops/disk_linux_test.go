package ops

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

// mountDisk puts a user's data folder on a small disk that only this test and its commands can see.
func mountDisk(t *testing.T, user *souktest.User) {
	runtime.LockOSThread() // Never unlocked, so the thread and its mounts end with the test.
	err := syscall.Unshare(syscall.CLONE_NEWNS)
	if err == nil {
		err = syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "")
	}
	disk := t.TempDir()
	if err == nil {
		err = syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=32m")
	}
	if err != nil {
		t.Skipf("it needs the right to mount a file system: %v", err)
	}
	t.Cleanup(func() { expect.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	backup := filepath.Join(t.TempDir(), "backup")
	user.Must("backup", backup)
	user.Dir = disk
	user.Must("restore", backup)
}

func TestAFullDiskFailsTheHealthCheckUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	user := souktest.Prepared(t)
	mountDisk(t, user)
	server := user.Serve("--trials=false")
	health := func() souktest.Reply { return server.Call(t, http.MethodGet, "/healthz", "") }
	expect.Equal(t, "with room", health().Status, http.StatusOK)
	filler := filepath.Join(user.Dir, "filler")
	if err := os.WriteFile(filler, make([]byte, 32<<20), 0o600); err == nil {
		t.Fatal("the disk did not fill up")
	}
	souktest.Eventually(t, "the health check fails", func() bool { return health().Status == http.StatusServiceUnavailable })
	expect.Contains(t, health().Body, "disk")
	expect.NoError(t, os.Remove(filler))
	souktest.Eventually(t, "it passes again", func() bool { return health().Status == http.StatusOK })
	user.Must("ask", "2+2")
}

func TestAReadOnlyFolderCanBeBackedUpAndOtherCommandsSayWhyNot(t *testing.T) {
	t.Parallel()
	user := souktest.Prepared(t)
	mountDisk(t, user)
	for _, hasLockFile := range []bool{false, true} {
		if hasLockFile {
			expect.NoError(t, syscall.Mount("", user.Dir, "", syscall.MS_REMOUNT, ""))
			user.Must("wallet")
		}
		expect.NoError(t, syscall.Mount("", user.Dir, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
		for _, command := range []string{"audit", "wallet"} {
			if result := user.Run(command); result.Status != 1 || !strings.Contains(result.Stderr, "is read-only") {
				t.Errorf("%s: %+v", command, result)
			}
		}
		backup := filepath.Join(t.TempDir(), "backup")
		user.Must("backup", backup)
		restored := souktest.New(t)
		restored.Must("restore", backup)
		restored.Must("audit")
	}
}
