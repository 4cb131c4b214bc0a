package plazaapi

import (
	"context"
	"errors"
	"fmt"
	"time"

	"souk/internal/games/plaza"
	"souk/internal/games/world"
)

// A round ends at whichever bound it reaches first. Its time runs from its first action, so an idle plaza has no rounds.
const (
	roundLength = 24 * time.Hour
	roundEvents = 200_000
)

// round is one world of the plaza. Its log gives the zones away, so it is sealed until the round is over.
type round struct {
	*world.World[*plaza.State]
}

// openRound uses the opening only if the round is new.
func (g *Game) openRound(ctx context.Context, opening plaza.Opening) (*round, error) {
	founding := world.Founding{Name: plaza.RoundName(opening.Round), Rules: plaza.Rules, Settings: opening, Sealed: true}
	opened, err := world.Open[*plaza.State](ctx, g.LogStore, founding)
	return &round{opened}, err
}

func (r *round) isOver(now time.Time) (over bool) {
	r.View(func(s *plaza.State) {
		over = s.Ended || s.Began != 0 && now.Sub(time.UnixMilli(s.Began)) >= roundLength
	})
	return over || r.Size() >= roundEvents
}

// resume opens the earliest round that is sealed. There are two if a hand-over was cut short, and it is then finished.
func (g *Game) resume(ctx context.Context) error {
	sealed, err := g.LogStore.Names(ctx, plaza.Rules.Name, true, 2)
	if err != nil {
		return err
	}
	earliest := 1
	for i, name := range sealed {
		var number int
		if _, err := fmt.Sscanf(name, plaza.Rules.Name+"-%d", &number); err != nil {
			return fmt.Errorf("the world %s is not a round of the plaza: %w", name, err)
		}
		if i == 0 || number < earliest {
			earliest = number
		}
	}
	current, err := g.openRound(ctx, plaza.Opening{Round: earliest, Clock: plaza.Tick{At: time.Now().UnixMilli()}})
	if err != nil {
		return err
	}
	g.round.Store(current)
	if current.isOver(time.Now()) {
		if err := g.nextRound(ctx); err != nil {
			return errors.Join(err, current.Close())
		}
	}
	return nil
}

// nextRound ends the round, founds the next, brings the characters over, and only then publishes the old log. Each
// step skips what has been done, so after a failure or a crash it is simply run again.
func (g *Game) nextRound(ctx context.Context) error {
	g.handOver.Lock()
	defer g.handOver.Unlock()
	old := g.round.Load()
	opening, carries, err := old.end(ctx)
	if err != nil {
		return fmt.Errorf("end %s: %w", old.Name(), err)
	}
	next, err := g.openRound(ctx, opening)
	if err != nil {
		return err
	}
	if err = next.inherit(ctx, carries); err == nil {
		err = g.forgetLapsed(ctx, old)
	}
	if err == nil {
		err = old.Publish(ctx)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("hand %s over: %w", old.Name(), err), next.Close())
	}
	g.round.Store(next)
	return nil
}

func (g *Game) forgetLapsed(ctx context.Context, ended *round) error {
	var lapsed []string
	ended.View(func(s *plaza.State) { lapsed = s.Lapsed() })
	for _, actor := range lapsed {
		if err := g.players.Forget(ctx, actor); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) end(ctx context.Context) (opening plaza.Opening, carries []plaza.Carry, err error) {
	ended := false
	r.View(func(s *plaza.State) { ended = s.Ended })
	if !ended {
		if _, err := r.Record(ctx, plaza.KindEnd, nil); err != nil {
			return opening, nil, err
		}
	}
	r.View(func(s *plaza.State) { opening, carries = s.Carryover() })
	last, err := r.Checkpoint()
	opening.Previous = last.Note
	return opening, carries, err
}

func (r *round) inherit(ctx context.Context, carries []plaza.Carry) error {
	return r.Do(ctx, func(turn *world.Turn[*plaza.State]) error {
		for _, carry := range carries[len(carries)-turn.State.CarriesDue:] {
			if _, err := turn.Record(plaza.KindCarry, carry); err != nil {
				return err
			}
		}
		return nil
	})
}
