// Package docs checks that what the manual points to exists.
package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fence    = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	code     = regexp.MustCompile("`[^`]+`")
	link     = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.+)$`)
	unslug   = regexp.MustCompile(`[^\pL\pN _-]`)
	pathLike = regexp.MustCompile(`^(\./)?[\w.-]+(/[\w.-]*)+$`)
)

func TestLinksAndPathsExist(t *testing.T) {
	repository := os.DirFS("../..")
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		pages, err := fs.Glob(repository, pattern)
		if err != nil || len(pages) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, page := range pages {
			for _, target := range missing(t, repository, page) {
				t.Errorf("%s names %s, which does not exist", page, target)
			}
		}
	}
}

func TestMissingTargetsAreFound(t *testing.T) {
	repository := fstest.MapFS{
		"cmd/main.go": {},
		"docs/b.md":   {Data: []byte("# The `ask` command's flags\n```sh\n# A comment\n```\n")},
		"docs/a.md": {Data: []byte("# Top\n[1](b.md#the-ask-commands-flags) [2](#top) [3](../cmd) [4](https://example.com/x) " +
			"`cmd/main.go` `application/json` `go test ./cmd/...` `a[1](x)`\n" +
			"[5](c.md) [6](b.md#a-comment) [7](#bottom) `cmd/gone.go`\n```sh\ngo test ./cmd/lost\n```\n")},
	}
	want := []string{"c.md", "b.md#a-comment", "#bottom", "./cmd/lost", "cmd/gone.go"}
	if got := missing(t, repository, "docs/a.md"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// missing lists the page's broken links, and then the paths in its code that the repository lacks.
func missing(t *testing.T, repository fs.FS, page string) (targets []string) {
	prose, blocks := read(t, repository, page)
	for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(prose, ""), -1) {
		file, anchor, _ := strings.Cut(match[1], "#")
		if strings.Contains(file, ":") {
			continue
		}
		target := page
		if file != "" {
			target = path.Join(path.Dir(page), file)
		}
		if !exists(repository, target) || anchor != "" && !slices.Contains(anchors(t, repository, target), anchor) {
			targets = append(targets, match[1])
		}
	}
	for _, span := range append(blocks, code.FindAllString(prose, -1)...) {
		for _, word := range strings.Fields(strings.Trim(span, "`")) {
			name := path.Clean(strings.TrimSuffix(word, "..."))
			// Only a top-level folder's name tells a path from a media type, a module or a file in the data folder.
			top, _, _ := strings.Cut(name, "/")
			if pathLike.MatchString(word) && isFolder(repository, top) && !exists(repository, name) {
				targets = append(targets, word)
			}
		}
	}
	return targets
}

// anchors gives the page's headings as GitHub names them in links.
func anchors(t *testing.T, repository fs.FS, page string) (names []string) {
	prose, _ := read(t, repository, page)
	for _, match := range heading.FindAllStringSubmatch(prose, -1) {
		names = append(names, strings.ReplaceAll(unslug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func read(t *testing.T, repository fs.FS, page string) (prose string, blocks []string) {
	text, err := fs.ReadFile(repository, page)
	if err != nil {
		t.Fatal(err)
	}
	return fence.ReplaceAllString(string(text), ""), fence.FindAllString(string(text), -1)
}

func exists(repository fs.FS, name string) bool {
	_, err := fs.Stat(repository, name)
	return err == nil
}

func isFolder(repository fs.FS, name string) bool {
	info, err := fs.Stat(repository, name)
	return err == nil && info.IsDir()
}
