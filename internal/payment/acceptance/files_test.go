package acceptance

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/testkit/expect"
)

func TestFilesAreTakenOutOfAReply(t *testing.T) {
	png := []byte("\x89PNG\r\n\x1a\n" + strings.Repeat("\x00", 60))
	encoded := base64.StdEncoding.EncodeToString(png)
	object := func(format string, args ...any) capability.Reply {
		return capability.JSONReply(fmt.Appendf(nil, format, args...))
	}
	for _, c := range []struct {
		reply capability.Reply
		want  string
	}{
		{capability.Reply{Body: png, MediaType: "application/octet-stream"}, "[draw.png image/png 68]"},
		{capability.Reply{Body: []byte("<html>"), MediaType: "text/html", Attachment: true, Filename: `..\..\.a b.html`}, "[a_b.html text/html 6]"},
		{object(`{"data":[{"b64_json":%q}],"chart_base64":%[1]q}`, encoded), "[chart.png image/png 68 file.png image/png 68]"},
		{object(`{"a":%q}`, DataURL(capability.Reply{Body: []byte("a,b"), MediaType: "text/csv", Filename: "é;,.csv"})), "[é_.csv text/csv 3]"},
		{object(`{"filename":"a.txt","content":"aGVsbG8="}`), "[a.txt text/plain 5]"},
		{object(`{"filename":"a.txt","content":"Text"}`), "[]"},
		{object(`{"base64":"aGVsbG8=", "dna":%q, "hex":%q}`, strings.Repeat("ACGT", 4000), strings.Repeat("0a1f", 4000)), "[]"},
		{object(`{"file":{"name":"a.png","sha256":"00","bytes":1}}`), "[]"},
		{capability.Reply{Body: []byte(`{"a": 1}`), MediaType: "text/javascript"}, "[]"},
		{capability.Reply{Body: []byte("<html>"), MediaType: "text/html"}, "not a JSON object"},
		{capability.Reply{Body: []byte("<html><body>Log in"), MediaType: "image/png"}, "its file is a web page"},
		{capability.Reply{MediaType: "image/png"}, "its file is empty"},
		{capability.Reply{Body: make([]byte, capability.MaxFileBytes+1), MediaType: "image/png"}, "it has over"},
		{object(`{"text":%q}`, strings.Repeat("a ", 1<<20)), "apart from its files"},
	} {
		result, err := Open("draw", []byte("{}"), c.reply)
		files := []any{}
		for _, file := range result.Files {
			files = append(files, file.Name, file.MediaType, file.Bytes)
			expect.Contains(t, string(result.Output), file.SHA256)
		}
		if err != nil {
			expect.Contains(t, err.Error(), c.want)
			continue
		}
		expect.Equal(t, "the files", fmt.Sprint(files), c.want)
		expect.Equal(t, "the output is the reply", string(result.Output) == string(c.reply.Body), len(files) == 0)
	}
	if _, err := Open(capability.Math, []byte(`{"expression":"1"}`), capability.Reply{Body: png, MediaType: "image/png"}); err == nil {
		t.Error("a picture passed for a sum")
	}
}

func TestAnyNameIsMadeSafe(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"..", "/", `\`, ".", "-", "C:", "nul", "\x00", "\u202e", "\xff", " ", "é", ".exe", strings.Repeat("長", 40)})
	rapid.Check(t, func(t *rapid.T) {
		name := plaintext.Filename(strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), ""), ".png")
		if !filepath.IsLocal(name) || strings.ContainsAny(name, "/\\: \x00\u202e") || strings.ContainsAny(name[:1], ".-") || len(name) > 120 || strings.HasPrefix(name, "nul.") {
			t.Fatalf("%q", name)
		}
	})
}
