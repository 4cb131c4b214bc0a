package news

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"souk/agents/internal/source"
	"souk/internal/platform/plaintext"
)

const (
	maxFeedItems  = 200
	maxTitleRunes = 300
	maxBlurbRunes = 500
)

// channel is RSS's <channel> or Atom's <feed>; RSS 1.0 keeps its items beside the channel.
type channel struct {
	XMLName xml.Name
	element
	Channel *channel  `xml:"channel"`
	Items   []element `xml:"item"`
	Entries []element `xml:"entry"`
}

// element is an item, an entry, or the head of a feed.
type element struct {
	Base   string  `xml:"base,attr"`
	Fields []field `xml:",any"`
}

type field struct {
	XMLName xml.Name
	Type    string `xml:"type,attr"`
	Rel     string `xml:"rel,attr"`
	Href    string `xml:"href,attr"`
	URL     string `xml:"url,attr"`
	Text    string `xml:",chardata"`
	Inner   string `xml:",innerxml"`
}

var errNoFeed = fmt.Errorf("%w: not an RSS or Atom feed", source.ErrBadReply)

// parseFeed reads RSS 0.9 to 2.0 and Atom, forgiving the faults that feed readers forgive.
func parseFeed(data []byte, contentType, address string) ([]story, error) {
	text, err := decodeFeed(data, contentType)
	if err != nil {
		return nil, errNoFeed
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var root channel
	if decoder.Decode(&root) != nil || !slices.Contains([]string{"rss", "RDF", "feed", "entry"}, root.XMLName.Local) {
		return nil, errNoFeed
	}
	head, items := root.element, slices.Concat(root.Items, root.Entries)
	if root.Channel != nil {
		head, items = root.Channel.element, append(items, root.Channel.Items...)
	} else if root.XMLName.Local == "entry" {
		head, items = element{}, []element{root.element}
	}

	// Relative links resolve against the feed's address less its password and query, which are the operator's.
	base := resolve(address, "")
	home := head.link(base)
	var stories []story
	for _, item := range items[:min(len(items), maxFeedItems)] {
		link := cmp.Or(item.link(resolve(base, root.Base)), home, resolve(base, "/"))
		stories = append(stories, story{
			title:     plaintext.Line(item.text("title"), maxTitleRunes),
			blurb:     plaintext.Line(stripTags(item.text("description", "summary", "content")), maxBlurbRunes),
			link:      link,
			outlet:    plaintext.Line(cmp.Or(item.find("source").Text, head.text("title")), maxTitleRunes),
			published: parseDate(item.text("pubDate", "published", "issued", "date", "updated", "modified")),
			sharesURL: link == home || link == resolve(base, "/"),
		})
	}
	return stories, nil
}

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding=["']([^"']+)`)

// decodeFeed gives UTF-8 with no character that XML forbids. A feed's own declaration counts for more than its server's.
func decodeFeed(data []byte, contentType string) (string, error) {
	if isWide := bytes.IndexByte(data[:min(len(data), 4)], 0) >= 0; !isWide {
		data = bytes.ReplaceAll(data, []byte{0}, nil) // A stray one would make it no text.
	}
	if declared := declaredEncoding.FindSubmatch(data); declared != nil && !bytes.HasPrefix(bytes.ToLower(declared[1]), []byte("utf-")) {
		contentType = ""
	}
	text, err := plaintext.DecodeDeclared(data, contentType, declaredEncoding)
	return legalXML(text), err
}

var controlReference = regexp.MustCompile(`&#(0*([0-8]|1[124-9]|2[0-9]|3[01])|x0*([0-8bcefBCEF]|1[0-9a-fA-F]));`)

func legalXML(text string) string {
	return controlReference.ReplaceAllString(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !strings.ContainsRune("\t\n\r", r) || r == 0xfffe || r == 0xffff {
			return -1
		}
		return r
	}, text), "")
}

// find gives the first filled field with one of the names, passing over look-alikes such as <media:title>.
func (e element) find(names ...string) field {
	for _, name := range names {
		for _, f := range e.Fields {
			extension := strings.Contains(f.XMLName.Space, "mrss") || strings.Contains(f.XMLName.Space, "itunes") || f.XMLName.Space == "media"
			if f.XMLName.Local == name && !extension && strings.TrimSpace(f.Inner)+f.URL != "" {
				return f
			}
		}
	}
	return field{}
}

func (e element) text(names ...string) string {
	switch f := e.find(names...); {
	case strings.Contains(f.Inner, "</") && !strings.Contains(f.Inner, "<![CDATA["): // XHTML, or markup left unescaped.
		return stripTags(f.Inner)
	case f.Type == "html":
		return stripTags(f.Text)
	case f.Type == "text":
		return f.Text
	default:
		return html.UnescapeString(f.Text) // RSS titles are often escaped twice.
	}
}

func (e element) link(base string) string {
	base = resolve(base, e.Base)
	for _, f := range e.Fields {
		target := strings.TrimSpace(cmp.Or(f.Href, f.Text))
		if f.XMLName.Local == "link" && target != "" && (f.Rel == "" || f.Rel == "alternate") {
			if link := resolve(base, target); source.IsWebLink(link) {
				return link
			}
		}
	}
	for _, link := range []string{strings.TrimSpace(e.find("guid", "id").Text), e.find("enclosure").URL} {
		if source.IsWebLink(link) {
			return link
		}
	}
	return ""
}

func resolve(base, reference string) string {
	from, err := url.Parse(base)
	if err != nil {
		return ""
	}
	from.User, from.RawQuery = nil, ""
	to, err := from.Parse(reference)
	if err != nil {
		return ""
	}
	return to.String()
}

func stripTags(markup string) string {
	var text strings.Builder
	for tokens := html.NewTokenizer(strings.NewReader(markup)); ; {
		switch tokens.Next() {
		case html.ErrorToken:
			return text.String()
		case html.TextToken:
			text.Write(tokens.Text())
		default:
			if name, _ := tokens.TagName(); slices.Contains([]string{"p", "br", "div", "li", "td"}, string(name)) {
				text.WriteByte(' ')
			}
		}
	}
}

// FeedTitles gives the title of every item in a feed, for evaluations.
func FeedTitles(data []byte) ([]string, error) {
	stories, err := parseFeed(data, "", "")
	titles := make([]string, len(stories))
	for i, s := range stories {
		titles[i] = s.title
	}
	return titles, err
}
