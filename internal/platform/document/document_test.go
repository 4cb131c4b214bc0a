package document

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/platform/safehttp"
	"souk/internal/testkit/expect"
)

var reader = NewReader(localnettest.CacheDir())

func fixture(name string) string {
	return string(expect.Must(os.ReadFile("testdata/" + name)))
}

// textOf gives a file's text, or "error: " and its refusal.
func textOf(t *testing.T, name, data string) string {
	read, err := reader.Read(t.Context(), File{Name: name, Data: []byte(data)})
	if err != nil {
		return "error: " + err.Error()
	}
	return read.Text
}

func archiveOf(parts ...string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for i := 0; i < len(parts); i += 2 {
		expect.Must(expect.Must(archive.Create(parts[i])).Write([]byte(parts[i+1])))
	}
	_ = archive.Close()
	return data.String()
}

// pdfOf makes pages that all have one content stream. PDFium does without the table of offsets.
func pdfOf(pages int, content string) string {
	return fmt.Sprintf("%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[%s]/Count %d>>endobj\n"+
		"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R>>endobj\n4 0 obj<</Length %d>>stream\n%s\nendstream endobj\n"+
		"trailer<</Root 1 0 R>>", strings.Repeat("3 0 R ", pages), pages, len(content), content)
}

func TestEveryFormatGivesTheSameText(t *testing.T) {
	want := textOf(t, "notes.md", fixture("notes.md"))
	if !strings.HasPrefix(want, "# Board notes\n\n## Welcome\n\nThe chair") || !strings.Contains(want, "10⁶ particles") {
		t.Fatal(want)
	}
	for _, name := range []string{"notes.md", "notes.html", "notes.pdf"} {
		for _, given := range []string{name, "unnamed"} {
			got := strings.NewReplacer("\f", "", "Decisions\n-", "Decisions\n\n-").Replace(textOf(t, given, fixture(name)))
			expect.Equal(t, name+" as "+given, got, want)
		}
	}
	expect.Equal(t, "page breaks", strings.Count(textOf(t, "", fixture("notes.pdf")), "\f"), 2)
}

func TestAWordFileIsReadAsItIsShown(t *testing.T) {
	const styles = `<styles><style styleId="Titre1"><name val="heading 1"/></style></styles>`
	const body = `<document><body><p><pPr><pStyle val="Titre1"/></pPr><r><t>Terms &amp; &lt;b></t></r></p>
		<p><r><t>Pay </t></r><del><r><delText>9</delText></r></del><ins><r><t>10</t></r></ins><r><rPr><vertAlign val="superscript"/></rPr><t>3</t></r>
		<r><rPr><vanish/></rPr><t>never</t></r><r><instrText>PAGE</instrText></r><r><rPr><strike val="0"/></rPr><tab/><t>now.</t></r></p>
		<p><pPr><numPr><numId val="1"/></numPr></pPr><r><t>One</t></r></p><p><pPr><numPr><numId val="1"/></numPr></pPr><r><t>Two</t></r></p>
		<tbl><tr><tc><p><r><t>a</t></r></p></tc><tc><p><r><t>b</t></r></p></tc></tr><tr><tc><p/></tc><tc><p><r><t>2</t></r></p></tc></tr></tbl></body></document>`
	file := archiveOf("word/styles.xml", styles, "word/document.xml", body, "word/footnotes.xml", "<footnotes><p><r><t>A note.</t></r></p></footnotes>")
	expect.Equal(t, "the text", textOf(t, "terms.docx", file), "## Terms & <b>\n\nPay 10³ now.\n\n- One\n- Two\n\n| a | b |\n|  | 2 |\n\nA note.")
}

func TestInlineMarkupKeepsWhatASentenceSays(t *testing.T) {
	for markup, want := range map[string]string{
		`It holds 10<sup>6</sup> cells, or 2<sup>-k</sup> of H<sub>2</sub>O.`:                         "It holds 10⁶ cells, or 2^(-k) of H₂O.",
		`It cost 10<sup><a href="#n">6</a></sup> on the 1<sup>st</sup>.<sup>[2]</sup>`:                "It cost 10 on the 1st.",
		`It is un<b>believ</b>able, says <span class="author">Ana</span>, <q>truly</q>.`:              "It is unbelievable, says Ana, “truly”.",
		`It is <span class="comment sidebar">not</span> safe to press <button>Stop</button>.`:         "It is not safe to press Stop.",
		`It costs <del>$100</del> <ins>$80</ins><span style="display: none">0</span> a co&shy;py.`:    "It costs $80 a copy.",
		"<ruby>東京<rp>(</rp><rt>とうきょう</rt><rp>)</rp></ruby>は<b>大</b>きい\n都市です。":                         "東京は大きい都市です。",
		`قال <b>و</b>الكتاب <bdi>جيد</bdi>. می&zwnj;<i>خواهم</i>`:                                     "قال والكتاب جيد. می\u200cخواهم",
		`So <math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math> is <img alt="👍">`: "So 1/(x²) is 👍",
	} {
		expect.Equal(t, "in a page", textOf(t, "a.html", "<p>"+markup), want)
	}
}

func TestAPageIsWhatAReaderSees(t *testing.T) {
	const story = "The ferry will stop running on Monday. A bus takes its place."
	notice := "<p>" + strings.Repeat("We and our partners use cookies to store, and to access, your data. ", 12)
	for _, around := range []string{
		`<div role="dialog">` + notice + "</div>", `<div id="cookie-banner">` + notice + "</div>", "<dialog open>" + notice + "</dialog>",
		`<nav><a href="/">Home</a> <a href="/a">About</a></nav><script>x()</script><p hidden>Psst</p>`,
	} {
		page := `<body class="has-cookie-bar">` + around + "<div><p>" + story + "</div><footer>Legal</footer>"
		expect.Equal(t, around[:20], textOf(t, "a.html", page), story)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, c := range []struct{ name, data, cause string }{
		{"a.pdf", fixture("encrypted.pdf"), "encrypted"},
		{"a.pdf", fixture("scanned.pdf"), "scanned"},
		{"a.pdf", "%PDF-1.7\n\x00", "damaged"},
		{"a.pdf", pdfOf(maxPages+1, ""), "501 pages"},
		{"a.docx", archiveOf("word/document.xml", strings.Repeat(" ", maxUnpackedBytes+1)), "unpacks to over"},
		{"a.docx", archiveOf("word/document.xml", strings.Repeat("<p>", 1000)), "nested too deeply"},
		{"a.docx", archiveOf("word/document.xml", "<p></q>"), "damaged"},
		{"a.docx", archiveOf("word/document.xml", "<p/>")[:60], "incomplete"},
		{"a.docx", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "password"},
		{"a.zip", archiveOf("a.txt", "Hello"), "ZIP archive"},
		{"a.png", "\x89PNG\r\n\x1a\n\x00", "PNG image"},
		{"a.html", "<script>render()</script>", "JavaScript"},
		{"a.html", strings.Repeat("<i>", 2*maxTags+1), "too large"},
		{"a.html", strings.Repeat("<div>", 400) + strings.Repeat("word ", 100_000), "nested too deeply"},
		{"a.txt", strings.Repeat("a", MaxTextBytes+1), "too large"},
		{"a.md", "---\ntitle: x\n---\n", "empty"},
	} {
		if got := textOf(t, c.name, c.data); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, c.cause) {
			t.Errorf("%s: got %.100q, want an error with %q", c.name, got, c.cause)
		}
	}
	mixed := expect.Must(reader.Read(t.Context(), File{Data: []byte(fixture("mixed.pdf"))}))
	expect.Equal(t, "a scanned page is told of", strings.Contains(mixed.Omitted, "page 2"), true)
}

func TestAPDFIsStoppedInMidPage(t *testing.T) {
	expect.NoError(t, reader.pdf.load())
	ctx, stop := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer stop()
	if _, err := reader.pdf.read(ctx, []byte(pdfOf(maxPages, strings.Repeat("q Q ", 2<<20)))); err == nil || ctx.Err() == nil {
		t.Errorf("got %v", err)
	}
}

func TestFetch(t *testing.T) {
	pages := map[string]struct{ contentType, body, want string }{
		"/latin":   {"text/html; charset=iso-8859-1", "<p>caf\xe9", "café"},
		"/meta":    {"text/html", `<meta charset="windows-1251"><p>` + "\xe4\xe0", "да"},
		"/resaved": {"text/html", `<meta charset="windows-1251">` + strings.Repeat(" ", 2000) + "<p>да", "да"},
		"/utf16":   {"text/plain", "\xff\xfeh\x00i\x00", "hi"},
		"/a.md":    {"text/plain", "*Hi* [you](x)", "Hi you"},
		"/pdf":     {"text/html", fixture("mixed.pdf"), "The signed page follows.\f"},
		"/huge":    {"text/plain", strings.Repeat("a", MaxFileBytes+1), "error: too large"},
		"/gone":    {want: "error: 404"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := pages[r.URL.Path]
		w.Header().Set("Content-Type", page.contentType)
		if page.body == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte(page.body))
	}))
	defer server.Close()
	for path, page := range pages {
		read, err := reader.Fetch(t.Context(), server.Client(), server.URL+path)
		fault, fails := strings.CutPrefix(page.want, "error: ")
		if fails && (err == nil || !strings.Contains(err.Error(), fault)) || !fails && read.Text != page.want {
			t.Errorf("%s: got %.60q, %v; want %q", path, read.Text, err, page.want)
		}
	}
	if _, err := reader.Fetch(t.Context(), safehttp.Guarded(safehttp.Guard{}), server.URL+"/latin"); !errors.Is(err, safehttp.ErrPrivateAddress) {
		t.Errorf("a guarded client reached the test's own loopback server: %v", err)
	}
}
