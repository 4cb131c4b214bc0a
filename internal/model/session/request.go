package session

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"souk/internal/model/money"
)

const (
	// DefaultBudget is 0.05 USDC.
	DefaultBudget = money.Unit / 20
	// MaxQueryBytes bounds a query. A longer text is supplied beside it.
	MaxQueryBytes = 8 << 10
	// MaxTextBytes bounds a supplied text.
	MaxTextBytes = 2 << 20
	// maxKeyBytes bounds an idempotency key.
	maxKeyBytes = 200
	// maxChosen bounds the agents that one query pins and excludes.
	maxChosen = 100
	// maxCapabilityBytes is the registry's bound.
	maxCapabilityBytes = 48
)

// Why a request about a session is refused.
var (
	ErrNotFound     = errors.New("no such session")
	ErrNoTable      = errors.New("this session has no table")
	ErrKeyReused    = errors.New("this idempotency key was already used for another query, text, budget, webhook or choice of agents")
	ErrUnusable     = errors.New("the earlier session cannot be used")
	ErrUnknownAgent = errors.New("the registry has no agent with this id")
	ErrBusy         = errors.New("too many queries are running; try again shortly")
)

// Request is a query as a user puts it.
type Request struct {
	Query string
	// Text is a document for the query to work on.
	Text string
	// Files are documents and tables for it to work on.
	Files []Upload
	// TextFrom, if set, is a session of the caller's whose text is supplied again.
	TextFrom string
	// After, if set, is the session of the caller's that this one follows up.
	After  string
	Budget money.Amount
	Choice Choice
	// Webhook, if set, is the URL that is called when the query ends.
	Webhook string
	// Turn is set for a request that came over A2A.
	Turn Turn
	// Key, if set, makes a repeat of the request give the first one's session.
	Key    string
	Caller Caller
}

// Choice is a user's say in who is hired.
type Choice struct {
	Pin        []string `json:"pin,omitempty" doc:"Ids of agents; each one's capability is bought from pinned agents only"`
	Exclude    []string `json:"exclude,omitempty" doc:"Ids of agents never to hire"`
	Share      bool     `json:"share,omitempty" doc:"Let documents go to any worker that can be hired, and not only to the node's own, trusted and pinned ones"`
	Capability string   `json:"capability,omitempty" doc:"Hire this capability. With no input, the query is planned for it"`
	// Input is kept as it came, so that no number passes through a float.
	Input json.RawMessage `json:"input,omitempty" doc:"One job's input, a JSON object. It takes the planner's place, and the query is then only a title"`
}

// IsDirect says that the caller spelt the job out, so that there is nothing to plan.
func (c Choice) IsDirect() bool {
	return c.Input != nil && string(c.Input) != "null"
}

// Following gives a follow-up's choice. Exclusions carry over, unless the agent is now pinned. Pins and sharing let a
// worker see documents, so each query must give its own.
func (c Choice) Following(earlier Choice) (Choice, error) {
	c.Exclude = slices.Clone(c.Exclude)
	for _, id := range earlier.Exclude {
		if !slices.Contains(c.Exclude, id) && !slices.Contains(c.Pin, id) {
			c.Exclude = append(c.Exclude, id)
		}
	}
	if len(c.Pin)+len(c.Exclude) > maxChosen {
		return c, fmt.Errorf("%w: with its exclusions, the query would pin and exclude over %d agents", ErrUnusable, maxChosen)
	}
	return c, nil
}

// PlannedDirectly stands for the planner of a job that its caller spelt out.
const PlannedDirectly = "direct"

// The reasons for which a Choice bars an agent.
const (
	Excluded  = "excluded by the user"
	NotPinned = "the user pinned another agent"
)

// Caller is whom a query is run for. The zero value is the node's owner.
type Caller struct {
	ID string
	// DailyCap, if set, bounds what all the caller's queries spend in a day.
	DailyCap money.Amount
}

// Capped is the caller with a daily cap that is no higher than the given one. Zero sets none.
func (c Caller) Capped(dailyCap money.Amount) Caller {
	c.DailyCap = LowerCap(c.DailyCap, dailyCap)
	return c
}

// LowerCap is the tighter of two caps, where zero is no cap.
func LowerCap(a, b money.Amount) money.Amount {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// Check says what is wrong with a request.
func (r Request) Check() error {
	switch {
	case strings.TrimSpace(r.Query) == "":
		return errors.New("the query is empty")
	case len(r.Query) > MaxQueryBytes:
		return fmt.Errorf("the query has %d bytes and the limit is %d; attach a long text beside it",
			len(r.Query), MaxQueryBytes)
	case !utf8.ValidString(r.Query) || strings.ContainsRune(r.Query, 0):
		return errors.New("the query is not UTF-8 text")
	case len(r.Text) > MaxTextBytes:
		return fmt.Errorf("the text has %d bytes and the limit is %d", len(r.Text), MaxTextBytes)
	case r.Choice.Capability == "" && r.Choice.IsDirect():
		return errors.New(`an "input" needs a "capability"`)
	case r.Choice.IsDirect() && (r.Text != "" || len(r.Files) > 0 || r.TextFrom != "" || !isObject(r.Choice.Input)):
		return errors.New(`an "input" is the whole job, as a JSON object, and takes no "text" or "files"`)
	case (r.Text != "" || len(r.Files) > 0) && r.TextFrom != "":
		return errors.New("a query takes its own text or an earlier session's, not both")
	case !isToken(r.After) || !isToken(r.TextFrom):
		return errors.New("an earlier session is named by its id, as in its sessionId")
	case len(r.Choice.Input) > MaxTextBytes:
		return fmt.Errorf("the input has %d bytes and the limit is %d", len(r.Choice.Input), MaxTextBytes)
	case len(r.Choice.Pin)+len(r.Choice.Exclude) > maxChosen:
		return fmt.Errorf("a query pins and excludes at most %d agents", maxChosen)
	case slices.ContainsFunc(r.Choice.Pin, func(id string) bool { return slices.Contains(r.Choice.Exclude, id) }):
		return errors.New("an agent cannot be both pinned and excluded")
	}
	return cmp.Or(checkFiles(r.Files), CheckCapability(r.Choice.Capability), CheckKey(r.Key), checkWebhook(r.Webhook))
}

func isObject(input json.RawMessage) bool {
	return bytes.HasPrefix(input, []byte("{")) && utf8.Valid(input) && json.Valid(input)
}

// CheckCapability refuses a name that the registry could not hold.
func CheckCapability(name string) error {
	if len(name) > maxCapabilityBytes || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return fmt.Errorf("a capability's name is at most %d small letters, digits and underscores", maxCapabilityBytes)
	}
	return nil
}

// CheckKey refuses an idempotency key that would not come through an HTTP header unchanged.
func CheckKey(key string) error {
	if !isToken(key) {
		return fmt.Errorf("an idempotency key is at most %d printable ASCII characters, with no space at either end", maxKeyBytes)
	}
	return nil
}

func isToken(text string) bool {
	return len(text) <= maxKeyBytes && text == strings.TrimSpace(text) &&
		!strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' })
}

// Hash tells a repeat from another request under the same key.
func (r Request) Hash() string {
	hash := sha256.New()
	hashFiles(hash, r.Files)
	if r.Webhook != "" {
		fmt.Fprintf(hash, "webhook %q ", r.Webhook)
	}
	if r.Choice.Share {
		fmt.Fprint(hash, "share ")
	}
	if r.After != "" || r.TextFrom != "" { // Stored hashes of requests with neither must still match.
		fmt.Fprintf(hash, "after %q %q ", r.After, r.TextFrom)
	}
	fmt.Fprintf(hash, "%q %d %q %q %q %q %s", r.Query, r.Budget, r.Choice.Pin, r.Choice.Exclude, r.Choice.Capability, r.Choice.Input, r.Text)
	return fmt.Sprintf("%x", hash.Sum(nil))
}
