package world

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"souk/internal/platform/plaintext"
)

// errPanic leaves the state in doubt, so the fold must be made again.
var errPanic = errors.New("the rules failed")

// fold is all that follows from the first events of a log. Its JSON is a snapshot.
type fold struct {
	Origin string `json:"origin"`
	Keeper string `json:"keeper"`
	Tree   tree   `json:"tree"`
	// Seqs has each actor's last number.
	Seqs  map[string]int64 `json:"seqs"`
	State State            `json:"state"`
}

// origin names a world among all the worlds of all nodes.
func origin(keeper, name string) string {
	return "souk/" + keeper + "/" + name
}

// begin folds the genesis event under whichever of the rule sets it names.
func begin(event Event, known []Rules) (*fold, Genesis, error) {
	var genesis Genesis
	if event.Type != genesisType || event.Seq != 1 || json.Unmarshal(event.Params, &genesis) != nil {
		return nil, genesis, errors.New("it is not a genesis event")
	}
	at := slices.IndexFunc(known, func(rules Rules) bool { return rules.Name == genesis.Rules })
	if genesis.Format > Format || at < 0 || genesis.Version > known[at].Version {
		return nil, genesis, fmt.Errorf("%w: format %d, rules %.40q version %d", ErrUnknownRules, genesis.Format, genesis.Rules, genesis.Version)
	}
	state, err := known[at].New(genesis)
	if err != nil {
		return nil, genesis, err
	}
	return &fold{
		Origin: origin(event.Actor, genesis.World), Keeper: event.Actor, Seqs: map[string]int64{event.Actor: 1}, State: state,
	}, genesis, nil
}

// apply gives an action to the rules. Unless there is an error, the caller must add the event to the tree.
func (f *fold) apply(action Action) (receipt Receipt, err error) {
	if next := f.Seqs[action.Actor] + 1; action.Seq != next {
		return Receipt{}, fmt.Errorf("%w: it is %d, and this actor's next is %d", ErrSequence, action.Seq, next)
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w on %s: %v", errPanic, action.Type, cause)
		}
	}()
	receipt.Event = Event{Position: f.Tree.Size, Action: action, ByKeeper: action.Actor == f.Keeper}
	receipt.Result, err = f.State.Apply(receipt.Event)
	if err != nil && !errors.As(err, &receipt.Rejection) {
		return Receipt{}, err
	}
	f.Seqs[action.Actor] = action.Seq
	return receipt, nil
}

// replay folds an event that is already in the log, and checks that it ends as the log says.
func (f *fold) replay(event Event) (Receipt, error) {
	receipt, err := f.apply(event.Action)
	if err == nil && outcome(receipt.Rejection) != outcome(event.Rejection) {
		err = fmt.Errorf("the log has it %s, and the rules have it %s", outcome(event.Rejection), outcome(receipt.Rejection))
	}
	return receipt, err
}

func outcome(rejection *Rejection) string {
	if rejection == nil {
		return "accepted"
	}
	return fmt.Sprintf("rejected as %.60q", rejection.Code)
}

// Digest stands for a state in a checkpoint, and wherever two replays are compared.
func Digest(state State) (tlog.Hash, error) {
	encoded, err := plaintext.JSON(state)
	return sha256.Sum256(encoded), err
}

// decodeSnapshot refuses a snapshot that does not encode back to itself, as one from another build may not.
func decodeSnapshot(snapshot []byte, rules Rules) (*fold, error) {
	f := &fold{State: rules.Blank()}
	if err := json.Unmarshal(snapshot, f); err != nil {
		return nil, err
	}
	if again, err := plaintext.JSON(f); err != nil || !bytes.Equal(again, snapshot) {
		return nil, errors.New("the snapshot does not fit these rules")
	}
	return f, nil
}
