package document

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"testing"

	"souk/internal/testkit/expect"
)

var benchmark = flag.String("pages", "", "a checkout of article-extraction-benchmark, in which to write output/souk.json for its evaluate.py")

func TestExtractTheBenchmarksPages(t *testing.T) {
	if *benchmark == "" {
		t.Skip("needs -pages")
	}
	type article struct {
		Body string `json:"articleBody"`
	}
	articles := map[string]article{}
	for _, path := range expect.Must(filepath.Glob(filepath.Join(*benchmark, "html", "*.html.gz"))) {
		page := expect.Must(io.ReadAll(expect.Must(gzip.NewReader(bytes.NewReader(expect.Must(os.ReadFile(path)))))))
		read, err := reader.Read(t.Context(), File{ContentType: "text/html", Data: page})
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
		name := filepath.Base(path)
		articles[name[:len(name)-len(".html.gz")]] = article{read.Text}
	}
	expect.NoError(t, os.WriteFile(filepath.Join(*benchmark, "output", "souk.json"), expect.Must(json.Marshal(articles)), 0o600))
}
