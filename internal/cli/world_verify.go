package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/games/arena"
	"souk/internal/games/city"
	"souk/internal/games/plaza"
	"souk/internal/games/toolzero"
	"souk/internal/games/world"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
)

// maxRange bounds the events that one check prints.
const maxRange = 10_000

var ruleSets = []world.Rules{city.Rules, plaza.Rules, arena.Rules, toolzero.Rules}

var logAddress = regexp.MustCompile(`^(.*)/world/([^/?]+)(/log|/checkpoint)?(\?.*)?$`)

// logCheck is what world verify is asked for.
type logCheck struct {
	world  string
	forget bool
	// from and to are the range to show, or both 0.
	from, to int64
}

// logVerdict is what world verify prints.
type logVerdict struct {
	Valid bool         `json:"valid"`
	World string       `json:"world"`
	Fault *world.Fault `json:"fault,omitempty"`
	// The rest is set if the log is valid.
	Rules      string            `json:"rules,omitempty"`
	Checkpoint *world.Checkpoint `json:"checkpoint,omitempty"`
	// SeenBefore is how many events the last check saw, all of which are unchanged.
	SeenBefore int64     `json:"seenBefore"`
	Range      *logRange `json:"range,omitempty"`
}

// logRange is a replayed run of events, and the digest of the state that the last of them left.
type logRange struct {
	Events []world.Receipt `json:"events"`
	State  string          `json:"state"`
}

func (a *app) worldVerifyCommand() *cobra.Command {
	var check logCheck
	cmd := &cobra.Command{
		Use:   "verify [URL]",
		Short: "Replay a world's log, and check its signatures, its state and its history",
		Long: "Replay a world's log from its first event, and check every signature, the Merkle root and the state.\n\n" +
			"URL is a server, or a log's own address. With none, the data folder's world is checked. " +
			"The folder remembers each check, so that the next one notices a rewritten history.",
		Example: "  souk world verify http://127.0.0.1:8402\n  souk world verify --from 120 --to 140",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := check.readRange(cmd); err != nil {
				return err
			}
			if len(args) == 1 {
				if err := config.CheckURL(args[0]); err != nil {
					return usageError("the server's address is %w", err)
				}
				a.server, a.apiKey = strings.TrimSuffix(args[0], "/"), "" // A key is for its own server only.
				if parts := logAddress.FindStringSubmatch(a.server); parts != nil {
					a.server, check.world = parts[1], parts[2]
				}
			}
			return a.findAndVerifyLog(cmd.Context(), check)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&check.world, "world", "city", "the world's `name`: the city, or a finished round")
	flags.Int64Var(&check.from, "from", 0, "also show the replayed events from this `position`")
	flags.Int64Var(&check.to, "to", 0, "and up to this `position`, with the state that it left")
	flags.BoolVar(&check.forget, "forget", false, "do not compare with the last check, as when a server has begun a new world")
	return cmd
}

func (c *logCheck) readRange(cmd *cobra.Command) error {
	if !cmd.Flags().Changed("from") && !cmd.Flags().Changed("to") {
		return nil
	}
	if !cmd.Flags().Changed("to") {
		c.to = c.from
	} else if !cmd.Flags().Changed("from") {
		c.from = c.to
	}
	if c.from < 0 || c.to < max(c.from, 1) || c.to-c.from >= maxRange {
		return usageError("--from and --to give a range of up to %d events after the genesis, which is event 0", maxRange)
	}
	return nil
}

func (a *app) findAndVerifyLog(ctx context.Context, check logCheck) error {
	dir, err := a.dataDir()
	if err != nil {
		return err
	}
	if path, isRun := toolZeroLog(dir, check.world); isRun && a.server == "" {
		db, err := store.Open(ctx, path)
		if err != nil {
			return err
		}
		defer db.Close()
		return a.verifyLog(ctx, dir, world.NewLogStore(db, nil, a.log).Source, check)
	}
	a.settings.City = a.settings.City && check.world == "city"
	return a.useMarket(ctx, config.Play, func(ctx context.Context, node *client.Client) error {
		return a.verifyLog(ctx, dir, node.Log, check)
	})
}

func (a *app) verifyLog(ctx context.Context, dir datadir.Dir, logs func(name string) world.Source, check logCheck) error {
	address := strings.TrimSuffix(a.server, "/") + "/world/" + check.world
	how, shown := world.Verification{Rules: ruleSets}, &logRange{}
	if !check.forget {
		if err := dir.LastCheck(address, &how.Earlier); err != nil {
			return err
		}
	}
	var handOver plaza.HandOver
	how.Each = func(receipt world.Receipt, state world.State) {
		handOver.See(receipt.Event)
		if receipt.Position >= check.from && receipt.Position <= check.to {
			shown.Events = append(shown.Events, receipt)
		}
		if receipt.Position == check.to {
			digest, _ := world.Digest(state) // A state that cannot be encoded fails the check at its end.
			shown.State = digest.String()
		}
	}
	verified, err := world.Verify(ctx, logs(check.world), how)
	if err == nil && verified.Genesis.Rules == plaza.Rules.Name {
		err = handOver.Check(ctx, verified, logs)
	}
	if fault, ok := errors.AsType[*world.Fault](err); ok {
		return a.printLogVerdict(logVerdict{World: check.world, Fault: fault})
	}
	if errors.Is(err, world.ErrSealed) { // Its keeper is held to this checkpoint when the log comes out.
		return errors.Join(fmt.Errorf("%w; its checkpoint of %d events is noted for then", err, verified.Checkpoint.Size),
			dir.SaveCheck(address, verified.Memory))
	}
	if err != nil {
		return fmt.Errorf("read the log of %.64q: %w", check.world, err)
	}
	if err := dir.SaveCheck(address, verified.Memory); err != nil {
		return err
	}
	if check.to >= verified.Checkpoint.Size {
		return usageError("the log is valid, but its last event is %d", verified.Checkpoint.Size-1)
	}
	verdict := logVerdict{Valid: true, World: check.world, Rules: verified.Genesis.Rules, Checkpoint: &verified.Checkpoint, SeenBefore: verified.SeenBefore}
	if check.to > 0 {
		verdict.Range = shown
	}
	return a.printLogVerdict(verdict)
}

func (a *app) printLogVerdict(v logVerdict) error {
	return a.printVerdict(v.Valid, v, func(w io.Writer) {
		if !v.Valid {
			fmt.Fprintf(w, "The log of %s is NOT valid: %s.\n", v.World, plaintext.Line(v.Fault.Message, 1000))
			if v.Fault.Kind == world.Rewritten {
				fmt.Fprintln(w, "If you know that this is a new world at the same address, check again with --forget.")
			}
			return
		}
		if v.Range != nil {
			v.Range.show(w)
		}
		fmt.Fprintf(w, "The log of %s is valid: %d events, each signed by its actor, replay to the state that the keeper signed.\n", v.World, v.Checkpoint.Size)
		fmt.Fprintf(w, "  keeper  %s\n  root    %s\n  state   %s\n", v.Checkpoint.Keeper, v.Checkpoint.Root, v.Checkpoint.State)
		if v.SeenBefore > 0 {
			fmt.Fprintf(w, "The %d events of the last check are unchanged.\n", v.SeenBefore)
		}
	})
}

func (r *logRange) show(w io.Writer) {
	for _, event := range r.Events {
		outcome := "accepted"
		if event.Rejection != nil {
			outcome = "rejected: " + plaintext.Line(event.Rejection.Message, 200)
		}
		fmt.Fprintf(w, "%d  %.8s  %s %s  %s\n", event.Position, event.Actor, event.Type, plaintext.Line(string(event.Params), 200), outcome)
	}
	fmt.Fprintf(w, "The state after event %d is %s\n\n", r.Events[len(r.Events)-1].Position, r.State)
}
