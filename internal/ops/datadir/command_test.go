//go:build unix

package datadir

import "testing"

func TestACommandNamesAnyFolderButTheDefault(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", "/share")
	for path, want := range map[string]string{
		"/share/souk":      "souk agent check acme",
		"/srv/acme":        "souk agent check acme --data /srv/acme",
		"/srv/ann's $HOME": `souk agent check acme --data '/srv/ann'\''s $HOME'`,
	} {
		if got := (Dir{Path: path}).Command("agent check", "acme"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
