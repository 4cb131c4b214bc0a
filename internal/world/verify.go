package world

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// Source gives one world's log. Nothing that it says is trusted.
type Source interface {
	Checkpoint(ctx context.Context) (Checkpoint, error)
	Page(ctx context.Context, from int64) (Page, error)
}

// The kinds of fault.
const (
	Altered   = "altered"
	Dropped   = "dropped"
	Reordered = "reordered"
	// AgainstRules is an event that is signed, but that the rules would not have logged so.
	AgainstRules = "against_rules"
	// Rewritten is a history that differs from the one seen before.
	Rewritten = "rewritten"
	// WrongRoot and WrongState are a checkpoint that the log does not lead to.
	WrongRoot  = "wrong_root"
	WrongState = "wrong_state"
)

// Fault is the first thing that is wrong with a log.
type Fault struct {
	Kind string `json:"kind"`
	// Position is nil if no one event can be named.
	Position *int64 `json:"position,omitempty"`
	Message  string `json:"message"`
}

func (f *Fault) Error() string {
	return f.Message
}

func faultAt(kind string, position int64, format string, args ...any) *Fault {
	return &Fault{Kind: kind, Position: &position, Message: fmt.Sprintf("event %d ", position) + fmt.Sprintf(format, args...)}
}

// markBytes of each event's hash are enough to say where two histories part. That they do is proved by the root.
const markBytes = 4

// Memory is what a verifier keeps from one check to the next.
type Memory struct {
	Format int `json:"format"`
	// Note is the last checkpoint that was seen.
	Note string `json:"note"`
	// Marks has the start of each event's hash. It is empty for a log that was sealed.
	Marks []byte `json:"marks"`
}

// Verification says how to check a log.
type Verification struct {
	// Rules are the rule sets that the log may name.
	Rules []Rules
	// Earlier is from the last check of this world, if there was one.
	Earlier Memory
	// Each, if set, sees every event after the genesis, with the state that it leaves. It must keep no part of the state.
	Each func(Receipt, State)
}

// Verified is a log that has passed.
type Verified struct {
	Checkpoint Checkpoint
	Genesis    Genesis
	State      State
	Memory     Memory
}

// Verify replays a log up to its checkpoint, and checks every signature, every outcome, the Merkle root and the state.
// What is wrong with the log is a *Fault. With ErrSealed, the result still has the checkpoint.
func Verify(ctx context.Context, source Source, how Verification) (Verified, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	checkpoint, err := source.Checkpoint(ctx)
	if err != nil {
		return Verified{}, err
	}
	v := verifier{Verification: how, Verified: Verified{Checkpoint: checkpoint, Memory: Memory{Format: Format, Note: checkpoint.Note}}}
	if err := v.recall(); err != nil {
		return Verified{}, err
	}
	pages := readAhead(ctx, source, checkpoint)
	for page := range pages {
		if page.err != nil {
			return Verified{Checkpoint: checkpoint}, page.err
		}
		for i, next := range page.entries {
			if next.flaw == nil && next.Position > v.size {
				return Verified{}, explainGap(v.size, page.entries[i:], pages)
			}
			if err := v.take(next); err != nil {
				return Verified{}, err
			}
		}
	}
	if err := ctx.Err(); err != nil {
		return Verified{}, err
	}
	if err := v.finish(); err != nil {
		return Verified{}, err
	}
	return v.Verified, nil
}

type verifier struct {
	Verification
	Verified
	earlier Checkpoint
	fold    *fold
	size    int64
}

func (v *verifier) recall() (err error) {
	if v.Earlier.Note == "" {
		return nil
	}
	if v.earlier, err = ParseCheckpoint(v.Earlier.Note); err != nil {
		return fmt.Errorf("the record of the last check is damaged: %w", err)
	}
	if v.earlier.Origin != v.Checkpoint.Origin {
		return &Fault{Kind: Rewritten, Message: fmt.Sprintf("this world was %s at the last check, and is now %s", v.earlier.Origin, v.Checkpoint.Origin)}
	}
	return nil
}

func (v *verifier) take(next entry) error {
	at := v.size
	if next.flaw != nil {
		return faultAt(Altered, at, "was altered: %v", next.flaw)
	}
	if next.Position != at {
		return faultAt(Reordered, at, "is not in its place, which event %d has", next.Position)
	}
	if err := v.replay(next.Event); errors.Is(err, ErrUnknownRules) {
		return err
	} else if errors.Is(err, ErrSequence) {
		return faultAt(Reordered, at, "is out of its actor's order, so one of theirs was dropped, moved or repeated: %v", err)
	} else if err != nil {
		return faultAt(AgainstRules, at, "does not replay: %v", err)
	}
	v.fold.Tree.add(next.hash)
	v.size++
	return v.compareWithEarlier(at, next.hash)
}

// explainGap looks through the rest of the log for an event that is not in its place.
func explainGap(missing int64, rest []entry, pages <-chan checkedPage) *Fault {
	instead := rest[0].Position
	for more := true; more; {
		if slices.ContainsFunc(rest, func(later entry) bool { return later.Position == missing }) {
			return faultAt(Reordered, missing, "was reordered: it comes after event %d", instead)
		}
		var page checkedPage
		page, more = <-pages
		rest = page.entries
	}
	return faultAt(Dropped, missing, "was dropped: the log goes on with event %d", instead)
}

func (v *verifier) replay(event Event) (err error) {
	if v.fold == nil {
		if v.fold, v.Genesis, err = begin(event, v.Rules); err == nil && v.fold.Origin != v.Checkpoint.Origin {
			err = errors.New("it founds another world than the checkpoint's")
		}
		return err
	}
	receipt, err := v.fold.replay(event)
	if err == nil && v.Each != nil {
		v.Each(receipt, v.fold.State)
	}
	return err
}

func (v *verifier) compareWithEarlier(at int64, hash tlog.Hash) error {
	mark := hash[:markBytes]
	v.Memory.Marks = append(v.Memory.Marks, mark...)
	if from := at * markBytes; from+markBytes <= int64(len(v.Earlier.Marks)) && !bytes.HasPrefix(v.Earlier.Marks[from:], mark) {
		return faultAt(Rewritten, at, "is not what it was at the last check: the history has been rewritten")
	}
	if v.size == v.earlier.Size && v.fold.Tree.root() != v.earlier.Root {
		return &Fault{Kind: Rewritten, Message: fmt.Sprintf("the first %d events are not those of the last check: the history has been rewritten", v.size)}
	}
	return nil
}

func (v *verifier) finish() error {
	switch {
	case v.size < v.Checkpoint.Size:
		return faultAt(Dropped, v.size, "was dropped: the log ends there, and the checkpoint has %d events", v.Checkpoint.Size)
	case v.size < v.earlier.Size:
		return faultAt(Rewritten, v.size, "is gone, and the last check saw %d events: the history has been rewritten", v.earlier.Size)
	case v.fold.Tree.root() != v.Checkpoint.Root:
		return &Fault{Kind: WrongRoot, Message: "the events do not give the root that the keeper signed"}
	}
	digest, err := Digest(v.fold.State)
	if err == nil && digest != v.Checkpoint.State {
		return &Fault{Kind: WrongState, Message: fmt.Sprintf("the replay gives the state %s, and the keeper signed %s", digest, v.Checkpoint.State)}
	}
	v.State = v.fold.State
	return err
}
