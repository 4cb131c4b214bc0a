package plaintext

import "testing"

func TestClean(t *testing.T) {
	if got := Clean("a\x1b[2J\r\u009b\u202eb\n\tc\xff"); got != "a[2Jb\n\tc\ufffd" {
		t.Errorf("got %q", got)
	}
}

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		" één\n twee\tdrie": "één twee…", "Report on x": "Report on…", "Report about": "Report…", "a verylongword": "a verylon…",
		"東京都の緑茶の値段はいくら": "東京都の緑茶の値段…", "ten runes.": "ten runes.",
	} {
		if got := Line(text, 10); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
