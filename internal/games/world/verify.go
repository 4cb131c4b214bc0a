package world

import (
	"bytes"
	"cmp"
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
	// WrongHandOver is a round that does not start from what the round before left.
	WrongHandOver = "wrong_hand_over"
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

// maxPledges bounds a Memory. Beyond it, each new pledge takes the place of the latest.
const maxPledges = 100

// Memory is what a verifier keeps from one check to the next.
type Memory struct {
	Format int `json:"format"`
	// Note is the last checkpoint that was replayed, and Marks has the start of the hash of each of its events.
	Note  string `json:"note"`
	Marks []byte `json:"marks"`
	// Pledges are the checkpoints seen since, while the log was sealed. None can be checked against another, so all are kept.
	Pledges []string `json:"pledges,omitempty"`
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
	// SeenBefore is how many events earlier checks had seen, or had a checkpoint of.
	SeenBefore int64
}

// Verify replays a log up to its checkpoint, and checks every signature, every outcome, the Merkle root and the state.
// What is wrong with the log is a *Fault. With ErrSealed, the result still has the checkpoint and the memory.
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
		if errors.Is(page.err, ErrSealed) {
			return v.pledge()
		} else if page.err != nil {
			return Verified{}, page.err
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
	// roots are those of the earlier checkpoints, by size.
	roots map[int64]tlog.Hash
	fold  *fold
	size  int64
}

func (v *verifier) recall() error {
	v.roots = map[int64]tlog.Hash{}
	for _, note := range append([]string{v.Earlier.Note}, v.Earlier.Pledges...) {
		if note == "" {
			continue
		}
		earlier, err := ParseCheckpoint(note)
		if err != nil {
			return fmt.Errorf("the record of the last check is damaged: %w", err)
		}
		if earlier.Origin != v.Checkpoint.Origin {
			return &Fault{Kind: Rewritten, Message: fmt.Sprintf("this world was %s at the last check, and is now %s", earlier.Origin, v.Checkpoint.Origin)}
		}
		v.roots[earlier.Size], v.SeenBefore = earlier.Root, max(v.SeenBefore, earlier.Size)
	}
	return nil
}

// pledge adds the checkpoint of a sealed log to all that was seen before. Were it to replace that, a keeper could
// make a verifier forget by calling its log sealed.
func (v *verifier) pledge() (Verified, error) {
	if err := cmp.Or(v.checkNotShorter(v.Checkpoint.Size), v.checkRoot(v.Checkpoint.Size, v.Checkpoint.Root)); err != nil {
		return Verified{}, err
	}
	memory := v.Earlier
	memory.Format = Format
	if v.Checkpoint.Size > v.SeenBefore {
		kept := memory.Pledges[:min(len(memory.Pledges), maxPledges-1)]
		memory.Pledges = append(slices.Clone(kept), v.Checkpoint.Note)
	}
	return Verified{Checkpoint: v.Checkpoint, Memory: memory}, ErrSealed
}

func (v *verifier) checkRoot(size int64, root tlog.Hash) error {
	if earlier, seen := v.roots[size]; seen && root != earlier {
		return &Fault{Kind: Rewritten, Message: fmt.Sprintf("the first %d events are not those of an earlier check: the history has been rewritten", size)}
	}
	return nil
}

func (v *verifier) checkNotShorter(size int64) error {
	if size < v.SeenBefore {
		return faultAt(Rewritten, size, "is gone, and the last check saw %d events: the history has been rewritten", v.SeenBefore)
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
	if _, seen := v.roots[v.size]; !seen {
		return nil
	}
	return v.checkRoot(v.size, v.fold.Tree.root())
}

func (v *verifier) finish() error {
	switch {
	case v.size < v.Checkpoint.Size:
		return faultAt(Dropped, v.size, "was dropped: the log ends there, and the checkpoint has %d events", v.Checkpoint.Size)
	case v.size < v.SeenBefore:
		return v.checkNotShorter(v.size)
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
