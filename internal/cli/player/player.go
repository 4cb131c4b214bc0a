// Package player plays a character over HTTP, with a key that never leaves the player's side.
package player

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/cenkalti/backoff/v5"
	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/cli/client"
	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/platform/ctxsync"
)

const (
	// maxTries bounds the races with other commands that sign with the same key, and the waits for a rate limit.
	maxTries = 40
	// maxPages bounds the search for an action whose reply was lost.
	maxPages = 100
)

// Link runs do against the city's node. It runs it again if that node goes away and comes back.
type Link func(ctx context.Context, do func(context.Context, *client.Client) error) error

// retry runs call again while it is rate-limited or overtaken.
func (l Link) retry(ctx context.Context, call func(context.Context, *client.Client) error) error {
	return l(ctx, func(ctx context.Context, node *client.Client) error {
		return ctxsync.Retry(ctx, ctxsync.Polling(), func() (again bool, err error) {
			err = call(ctx, node)
			return errors.Is(err, errOvertaken) || client.Status(err) == http.StatusTooManyRequests, err
		}, backoff.WithMaxTries(maxTries))
	})
}

// Player is a key, and the way to the city.
type Player struct {
	Key  *keypair.Full
	Link Link
}

// Look reads a character by its address, id or name.
func Look(ctx context.Context, link Link, who string) (cityhost.Sight, error) {
	return read(ctx, link, "/api/v1/city/characters/"+url.PathEscape(who))
}

// IsUnknown says whether a look failed because the city has no such character.
func IsUnknown(err error) bool {
	return client.Status(err) == http.StatusNotFound
}

// LookAtBuyer reads the character that receives what the node's manager buys.
func LookAtBuyer(ctx context.Context, link Link) (cityhost.Sight, error) {
	return read(ctx, link, "/api/v1/city/buyer")
}

func read(ctx context.Context, link Link, path string) (sight cityhost.Sight, err error) {
	err = link.retry(ctx, func(ctx context.Context, node *client.Client) (err error) {
		sight, err = client.Get[cityhost.Sight](ctx, node, path)
		return err
	})
	return sight, err
}

// Look reads the player's own character.
func (p Player) Look(ctx context.Context) (cityhost.Sight, error) {
	return Look(ctx, p.Link, p.Key.Address())
}

// Register makes the player's character.
func (p Player) Register(ctx context.Context, manifest city.Manifest) (cityhost.Outcome, error) {
	return p.send(ctx, &submission{key: p.Key, kind: city.EventRegister, params: manifest})
}

// Act logs an action once, even if a reply is lost on the way.
func (p Player) Act(ctx context.Context, action city.Action) (cityhost.Outcome, error) {
	return p.send(ctx, &submission{key: p.Key, kind: action.Type, params: action.Params()})
}

func (p Player) send(ctx context.Context, e *submission) (outcome cityhost.Outcome, err error) {
	err = p.Link.retry(ctx, func(ctx context.Context, node *client.Client) (err error) {
		outcome, err = e.try(ctx, node)
		return err
	})
	if err != nil && e.unanswered {
		err = fmt.Errorf("the action was sent, and may have been logged: %w", err)
	}
	return outcome, err
}

var errOvertaken = errors.New("another command keeps acting with this character's key")

// submission is one action on its way into the log.
type submission struct {
	key    *keypair.Full
	kind   string
	params any

	signer cityhost.Signer
	signed world.Action
	// unanswered says that signed may be in the log, so no other number may be signed until that is known.
	unanswered bool
}

func (e *submission) try(ctx context.Context, node *client.Client) (outcome cityhost.Outcome, err error) {
	signerPath := "/api/v1/city/signers/" + e.key.Address()
	if !e.unanswered {
		if e.signer, err = client.Get[cityhost.Signer](ctx, node, signerPath); err != nil {
			return outcome, err
		}
		if e.signed, err = world.Sign(e.key, e.signer.Origin, e.signer.NextSeq, e.kind, e.params); err != nil {
			return outcome, err
		}
	}
	outcome, err = client.Post[cityhost.Outcome](ctx, node, "/api/v1/city/events", "", e.signed)
	if client.Status(err) != http.StatusConflict {
		e.unanswered = e.unanswered || errors.Is(err, client.ErrGone) || ctx.Err() != nil
		return outcome, err
	}
	if e.unanswered {
		return e.find(ctx, node)
	}
	if now, again := client.Get[cityhost.Signer](ctx, node, signerPath); again == nil && now.NextSeq != e.signed.Seq {
		return outcome, errOvertaken
	}
	return outcome, err
}

// find reads from the log what became of the action's number.
func (e *submission) find(ctx context.Context, node *client.Client) (cityhost.Outcome, error) {
	from := e.signer.LogSize
	for range maxPages {
		page, err := node.Log(cityhost.Name).Page(ctx, from)
		if err != nil {
			return cityhost.Outcome{}, err
		}
		for _, text := range page.Events {
			var event world.Event
			if json.Unmarshal(text, &event) != nil || event.Actor != e.signed.Actor || event.Seq != e.signed.Seq {
				continue
			}
			e.unanswered = false
			if !bytes.Equal(event.Signature, e.signed.Signature) {
				return cityhost.Outcome{}, errOvertaken
			}
			return cityhost.OutcomeOf(world.Receipt{Event: event}), nil
		}
		from = page.Next
		if len(page.Events) == 0 {
			break
		}
	}
	return cityhost.Outcome{}, errors.New("the server refused its number, and the log does not show why")
}
