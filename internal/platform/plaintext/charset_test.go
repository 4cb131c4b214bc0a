package plaintext_test

import (
	"regexp"
	"testing"

	"souk/internal/platform/plaintext"
)

func TestADeclaredCharsetIsFollowedUnlessTheTextIsPlainlyUTF8(t *testing.T) {
	inText := regexp.MustCompile(`^\[([\w-]+)\]`)
	for _, c := range []struct{ data, contentType, want string }{
		{"\xe4\xe0", "text/plain; charset=windows-1251", "да"},
		{"[windows-1251]\xe4\xe0", "text/plain", "[windows-1251]да"},
		{"[windows-1251]caf\xe9", "text/plain; charset=iso-8859-1", "[windows-1251]café"},
		{"[windows-1251]да", "", "[windows-1251]да"},
		{"[UTF-16]caf\xe9", "", "[UTF-16]café"},
		{"\x1b[1mcafé", "text/plain; charset=iso-8859-1", "café"},
		{"\x1b$BEl5~\x1b(B", "text/plain; charset=iso-2022-jp", "東京"},
		{"\x00h\x00i", "text/plain; charset=utf-16be", "hi"},
		{"\xfe\xff\x00h\x00i", "text/plain; charset=utf-16", "hi"},
	} {
		if got, err := plaintext.DecodeDeclared([]byte(c.data), c.contentType, inText); got != c.want || err != nil {
			t.Errorf("%q as %q: got %q, %v; want %q", c.data, c.contentType, got, err, c.want)
		}
	}
}
