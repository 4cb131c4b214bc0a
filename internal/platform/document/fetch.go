package document

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

const (
	fetchTimeout = 30 * time.Second
	// MaxFileBytes bounds a file that is fetched, as it does those that are sent.
	MaxFileBytes = 10 << 20
)

// Fetch reads the document at a URL. The client must guard addresses, because whoever asks chooses the URL.
func (r *Reader) Fetch(ctx context.Context, client *http.Client, address string) (read Document, err error) {
	file, err := download(ctx, client, address)
	if err == nil {
		read, err = r.Read(ctx, file)
	}
	if err != nil {
		return read, fmt.Errorf("fetch %s: %w", plaintext.Line(address, 200), err)
	}
	return read, nil
}

func download(ctx context.Context, client *http.Client, address string) (File, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return File{}, errors.New("not a valid URL")
	}
	request.Header.Set("User-Agent", safehttp.UserAgent)
	request.Header.Set("Accept", "text/html, text/plain;q=0.9, */*;q=0.1")
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return File{}, failed.Err
	} else if err != nil {
		return File{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return File{}, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	if response.ContentLength > MaxFileBytes {
		return File{}, fmt.Errorf("it is too large; the limit is %d MiB", MaxFileBytes>>20)
	}
	data, err := safehttp.ReadAll(response.Body, MaxFileBytes)
	return File{Name: response.Request.URL.Path, ContentType: response.Header.Get("Content-Type"), Data: data}, err
}
