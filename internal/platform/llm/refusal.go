package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"souk/internal/platform/safehttp"
)

// statusOverloaded is Anthropic's own.
const statusOverloaded = 529

var passingStatuses = []int{
	http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway,
	http.StatusServiceUnavailable, http.StatusGatewayTimeout, statusOverloaded,
}

// refusal is a server's error.
type refusal struct {
	status     int
	message    string
	retryAfter time.Duration
	// noCredit is OpenAI's 429 for an empty account, which no wait mends.
	noCredit bool
}

func (r *refusal) Error() string {
	return fmt.Sprintf("the server answered %d: %s", r.status, r.message)
}

func (r *refusal) passes() bool {
	return slices.Contains(passingStatuses, r.status) && !r.noCredit
}

// refusalIn gives nil for a reply that is no error.
func refusalIn(response *http.Response, body []byte) error {
	var said struct {
		Error struct {
			Message string
			Code    json.RawMessage
		}
	}
	_ = json.Unmarshal(body, &said) // A body of another shape is quoted whole.
	status := response.StatusCode
	if status == http.StatusOK {
		if said.Error.Message == "" {
			return nil
		}
		// A router that has already sent its 200 gives the real status as the code.
		code, _ := strconv.Atoi(string(said.Error.Code))
		status = cmp.Or(code, status)
	}
	return &refusal{
		status: status, message: cmp.Or(said.Error.Message, string(body)), retryAfter: safehttp.RetryAfter(response.Header),
		noCredit: string(said.Error.Code) == `"insufficient_quota"`,
	}
}
