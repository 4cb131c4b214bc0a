package arenahost

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"souk/internal/games/arena"
	"souk/internal/games/world"
)

// Tools lists what a player may call now.
func (h *Host) Tools(ctx context.Context, player Player) ([]string, error) {
	_, now, err := h.locate(ctx, player)
	if err != nil {
		return nil, err
	}
	return h.tools(ctx, player, now.State)
}

func (h *Host) tools(ctx context.Context, player Player, state *arena.State) ([]string, error) {
	tools := state.Tools(player.Actor())
	if !slices.Contains(tools, arena.Idea) {
		return tools, nil
	}
	said, err := h.kindsSaid(ctx, player)
	return slices.DeleteFunc(tools, func(tool string) bool { return slices.Contains(said, tool) }), err
}

// Call uses one of a player's tools. An *arena.Refusal has cost the player nothing.
func (h *Host) Call(ctx context.Context, player Player, tool string, arguments json.RawMessage) (Report, error) {
	seat, now, err := h.locate(ctx, player)
	if err != nil {
		return Report{}, err
	}
	args, err := arena.ParseArguments(tool, arguments)
	// An order in a match that is not over is the rules' to refuse, so that they can log it.
	if err != nil || !arena.IsOrder(tool) || now.Phase == arena.Over {
		if err = cmp.Or(now.Offers(seat.Actor, tool), err); err != nil {
			return Report{}, err
		}
	}
	switch tool {
	case arena.Look, arena.Status:
		return h.report(ctx, player, tool, seat, now)
	case arena.ChooseName:
		err = h.chooseName(ctx, player, args.Name)
	case arena.Wait:
		err = h.wait(ctx, seat, time.Duration(cmp.Or(args.Seconds, arena.MaxWaitSeconds))*time.Second)
	case arena.Farewell, arena.Idea:
		err = h.keepWords(ctx, seat, now.Fighter(seat.Actor), tool, args.Text)
	default:
		// An order that arrives as its turn ends must not be taken for the next.
		args.Turn = cmp.Or(args.Turn, world.Whole(now.Turn))
		err = h.act(ctx, player, seat, tool, args)
	}
	if err == nil {
		seat, now, err = h.locate(ctx, player)
	}
	if err != nil {
		return Report{}, err
	}
	return h.report(ctx, player, tool, seat, now)
}

func (h *Host) act(ctx context.Context, player Player, seat seatRow, tool string, args arena.Arguments) error {
	m := h.find(seat.Arena)
	if m == nil {
		return arena.Refuse(arena.Unavailable, "the match is over")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.world == nil || m.state.Phase == arena.Over { // There is no log to write in.
		return m.state.Offers(seat.Actor, tool)
	}
	return m.change(ctx, func(t *turn) error {
		receipt, err := t.Act(player.key, tool, args)
		if receipt.Rejection != nil {
			return (*arena.Refusal)(receipt.Rejection)
		}
		return err
	})
}

// wait returns when there is something for a player to do: an order to give, a fall to hear of, or the end.
func (h *Host) wait(ctx context.Context, seat seatRow, longest time.Duration) error {
	m := h.find(seat.Arena)
	if m == nil {
		return nil
	}
	timeout := time.After(longest)
	wasStanding := m.now().Fighter(seat.Actor).Standing()
	for {
		now := m.now()
		f := now.Fighter(seat.Actor)
		if now.Phase == arena.Over || now.Phase == arena.Playing && f.Undecided() || f.Standing() != wasStanding {
			return nil
		}
		select {
		case <-now.changed:
		case <-timeout:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-h.life.Done():
			return world.ErrClosed
		}
	}
}
