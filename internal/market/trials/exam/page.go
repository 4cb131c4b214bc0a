package exam

import (
	"context"
	"io"
	"net/http"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"souk/internal/platform/prose"
	"souk/internal/platform/safehttp"
)

const (
	pageTimeout = 10 * time.Second
	// maxPageBytes is how much of a page is read. Its title comes early.
	maxPageBytes = 1 << 20
)

// page is where a link led.
type page struct {
	// url is the address after any redirects.
	url string
	// gone says that the site has no such page. One that refuses us, or cannot be reached, only has no passages.
	gone bool
	// passages has the terms of each run of text.
	passages [][]string
}

func readPage(ctx context.Context, web *http.Client, link string) page {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return page{url: link}
	}
	request.Header.Set("User-Agent", safehttp.UserAgent)
	response, err := web.Do(request)
	if err != nil {
		return page{url: link}
	}
	defer response.Body.Close()
	found := page{url: response.Request.URL.String(), gone: response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone}
	if response.StatusCode != http.StatusOK {
		return found
	}
	if text, err := charset.NewReader(io.LimitReader(response.Body, maxPageBytes), response.Header.Get("Content-Type")); err == nil {
		found.passages = passages(text)
	}
	return found
}

func passages(markup io.Reader) (found [][]string) {
	tokens, inCode := html.NewTokenizer(markup), false
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		if token.Type == html.TextToken && !inCode {
			found = append(found, prose.Terms(token.Data))
		}
		inCode = token.Type == html.StartTagToken && (token.Data == "script" || token.Data == "style")
	}
	return found
}
