package plaza

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"souk/internal/games/world"
	"souk/internal/platform/plaintext"
)

// HandOver checks what a round's own log cannot show: that it was brought just what the round before left.
type HandOver struct {
	carries []string
}

// See is given each event of the round as it is replayed.
func (h *HandOver) See(event world.Event) {
	if event.Type == KindCarry {
		h.carries = append(h.carries, string(event.Params))
	}
}

// Check replays the round before a verified one, which logs gives by name. What is wrong with either is a *world.Fault.
func (h *HandOver) Check(ctx context.Context, round world.Verified, logs func(name string) world.Source) error {
	var opening Opening
	if err := json.Unmarshal(round.Genesis.Settings, &opening); err != nil {
		return err
	}
	switch {
	case RoundName(opening.Round) != round.Genesis.World:
		return wrongHandOver("it is founded as round %d", opening.Round)
	case opening.Round == 1 && opening.Carries == 0:
		return nil
	case opening.Round == 1:
		return wrongHandOver("it is the first round, and is brought characters")
	}
	name := RoundName(opening.Round - 1)
	before, err := world.Verify(ctx, logs(name), world.Verification{Rules: []world.Rules{Rules}})
	if _, faulty := errors.AsType[*world.Fault](err); faulty || errors.Is(err, world.ErrSealed) {
		return wrongHandOver("the round before, %s, does not verify: %v", name, err)
	} else if err != nil {
		return fmt.Errorf("the round before, %s: %w", name, err)
	}
	left := before.State.(*State)
	due, carries := left.Carryover()
	due.Previous = before.Checkpoint.Note
	if !left.Ended || opening != due || before.Checkpoint.Keeper != round.Checkpoint.Keeper {
		return wrongHandOver("its genesis does not follow from the end of %s", name)
	}
	same := slices.EqualFunc(h.carries, carries, func(logged string, carry Carry) bool {
		encoded, err := plaintext.JSON(carry)
		return err == nil && string(encoded) == logged
	})
	if !same {
		return wrongHandOver("the characters and actions that it was brought are not those that %s left", name)
	}
	return nil
}

func wrongHandOver(format string, args ...any) error {
	return &world.Fault{Kind: world.WrongHandOver, Message: fmt.Sprintf(format, args...)}
}
