package plaintext

import "testing"

func TestClean(t *testing.T) {
	if got := Clean("a\x1b[2J\r\u009b\u202eb\n\tc\xff"); got != "a[2Jb\n\tc\ufffd" {
		t.Errorf("got %q", got)
	}
}

func TestLine(t *testing.T) {
	if got := Line(" één\n twee\tdrie", 10); got != "één twee …" {
		t.Errorf("got %q", got)
	}
}
