package cli

import (
	"errors"
	"net/http"
	"net/url"
	"sync/atomic"

	"souk/internal/ops/datadir"
)

// folderOwnerURL stands for whichever process has the data folder. It is never dialled.
const folderOwnerURL = "http://owner.invalid"

// folderOwner sends each request to the process that has the data folder just then: a serve that may have been
// restarted on another port, or a lone ask.
type folderOwner struct {
	dir  datadir.Dir
	base http.RoundTripper
	// pinned is the paywall's own node while it starts, which tells no one else where it is.
	pinned atomic.Pointer[datadir.Owner]
}

func (f *folderOwner) RoundTrip(request *http.Request) (*http.Response, error) {
	owner, err := f.current()
	var address *url.URL
	if err == nil {
		address, err = url.Parse(owner.URL)
	}
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	request = request.Clone(request.Context())
	request.URL.Host, request.Host = address.Host, address.Host
	request.Header.Set("Authorization", "Bearer "+owner.Token)
	return f.base.RoundTrip(request)
}

func (f *folderOwner) current() (datadir.Owner, error) {
	if pinned := f.pinned.Load(); pinned != nil {
		return *pinned, nil
	}
	owner, published, err := f.dir.Owner()
	if err == nil && !published {
		err = errors.New("the data folder's chain is not running; souk serve starts it")
	}
	return owner, err
}
