package plan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

const (
	pageTimeout = 15 * time.Second
	// maxPageBytes is above the longest text, since most of a page is markup.
	maxPageBytes = 2 * capability.MaxTextBytes
)

// PageFetcher returns a function that gets the readable text of a page. The client must guard addresses, because
// whoever asks chooses the URL.
func PageFetcher(client *http.Client) func(ctx context.Context, url string) (string, error) {
	return func(ctx context.Context, address string) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, pageTimeout)
		defer cancel()
		text, err := fetchPage(ctx, client, address)
		if err != nil {
			return "", fmt.Errorf("fetch %s: %w", plaintext.Line(address, 200), err)
		}
		return text, nil
	}
}

func fetchPage(ctx context.Context, client *http.Client, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", errors.New("not a valid URL")
	}
	request.Header.Set("User-Agent", safehttp.UserAgent)
	request.Header.Set("Accept", "text/html, text/plain;q=0.9, */*;q=0.1")
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return "", failed.Err
	}
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	body, err := safehttp.ReadAll(response.Body, maxPageBytes)
	if err != nil {
		return "", err
	}
	return pageText(body, response.Header.Get("Content-Type"))
}

func pageText(body []byte, contentType string) (string, error) {
	kind, _, _ := mime.ParseMediaType(contentType)
	sniffed, _, _ := strings.Cut(http.DetectContentType(body), ";")
	if !strings.HasPrefix(sniffed, "text/") && sniffed != "application/octet-stream" || kind == "" || kind == "application/octet-stream" {
		kind = sniffed
	}
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	if !isHTML && !strings.HasPrefix(kind, "text/") {
		return "", fmt.Errorf("it is %.60s, not a web page or plain text", kind)
	}
	text, err := decode(body, contentType)
	if err == nil && isHTML {
		text, err = readableText(text)
	}
	if err != nil {
		return "", err
	}
	text = strings.TrimSpace(plaintext.Clean(strings.TrimPrefix(text, "\ufeff")))
	if text == "" {
		return "", errors.New("the page has no readable text; it may need JavaScript")
	}
	return text, nil
}

func decode(body []byte, contentType string) (string, error) {
	// The guess looks at the first kilobyte only, and would miss UTF-8 that starts later.
	encoding, _, certain := charset.DetermineEncoding(body, contentType)
	if !certain && utf8.Valid(body) {
		return string(body), nil
	}
	text, err := io.ReadAll(encoding.NewDecoder().Reader(bytes.NewReader(body)))
	return string(text), err
}
