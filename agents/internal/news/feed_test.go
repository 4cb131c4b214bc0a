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
		"Fri, 04 Dec 2026 15:15:00 +0000 (UTC)", "Fri 4 Dec 2026 15:15:00 Z", "Friday, December 4, 2026 - 15:15", "Dec. 4th, 2026 at 10:15am EST",
		"Fri Dec 04 2026 16:15:00 GMT+0100 (Central European Time)", "Fri Dec  4 15:15:00 UTC 2026", "Fri Dec  4 15:15:00 2026",
		"Sat, 05 Dec 2026 02:15:00 AEDT", "fri,04 dec 2026 20:45:00 gmt+5:30", "Friday, 04-Dec-26 15:15:00 GMT", "4 December 2026 17:15 GMT+2",
		"2026-12-04 10:15:00-05", "2026-12-04T15:15Z", "2026-12-04T16:15:00+0100", "2026/12/04 15:15:00 UTC", "mar, 04 Dec 2026 15:15:00 GMT",
	} {
		if got := parseDate(text); !got.Equal(want) {
			t.Errorf("%q is %s", text, got)
		}
	}
	for _, doubtful := range []string{"Fri, 04 Dec 2026 15:15:00 XYZ", "04 Dec 2026 15:15 IST", "04/12/2026 15:15", "yesterday", ""} {
		if got := parseDate(doubtful); !got.IsZero() {
			t.Errorf("%q is %s", doubtful, got)
		}
	}
}
