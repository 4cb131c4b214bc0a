package news

import (
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func TestFeedDialects(t *testing.T) {
	rss := func(item string) string {
		return `<rss xmlns:media="http://search.yahoo.com/mrss/"><channel><item>` + item + `<link>/a</link></item></channel></rss>`
	}
	atom := func(title string) string {
		return `<feed xmlns="http://www.w3.org/2005/Atom"><entry>` + title + `<link rel="self" href="/self"/><link href="a"/></entry></feed>`
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + rss("<title>Café</title>"))
	for _, c := range []struct{ feed, contentType, want string }{
		{rss("<media:title>Photo</media:title><title><![CDATA[R&D <3]]></title>"), "", "R&D <3"},
		{rss("<title>AT&T&nbsp;wins&#8;</title>"), "", "AT&T wins"},
		{rss("<title>A <b>bold</b> plan</title><description>a<br>b</description>"), "", "A bold plan"},
		{rss("<title>\xcc\xe8\xf0</title>"), "text/xml; charset=windows-1251", "Мир"},
		{`<?xml version="1.0" encoding="UTF-8"?>` + rss("<title>Caf\xe9</title>"), "", "Café"},
		{wide, "", "Café"},
		{atom(`<title type="html">&lt;i&gt;Up&lt;/i&gt; &amp;amp; away</title>`), "", "Up & away"},
		{atom(`<title type="xhtml"><div>Less <em>is</em> more</div></title>`), "", "Less is more"},
	} {
		stories, err := parseFeed([]byte(c.feed), c.contentType, "https://user:secret@wire.example/feed?key=secret")
		if err != nil || len(stories) != 1 || stories[0].title != c.want || stories[0].link != "https://wire.example/a" {
			t.Errorf("want %q: got %+v, %v", c.want, stories, err)
		}
	}
}

func TestDates(t *testing.T) {
	want := time.Date(2026, time.December, 4, 15, 15, 0, 0, time.UTC)
	for _, text := range []string{
		"Fri, 04 Dec 2026 15:15:00 GMT", "Fri, 4 Dec 2026 07:15 PST", "ven, 04 Dec 26 16:15:00 +0100", " 2026-12-04T16:15:00.000+01:00\n", "20261204T151500Z",
	} {
		if got := parseDate(text); !got.Equal(want) {
			t.Errorf("%q is %s", text, got)
		}
	}
	if got := parseDate("Fri, 04 Dec 2026 15:15:00 XYZ"); !got.IsZero() {
		t.Errorf("an unknown zone gave %s", got)
	}
}
