package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/cli/client"
	"souk/internal/cli/player"
	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/plaintext"
)

// taskWait covers the longest walk at the slowest clock.
const taskWait = 3 * time.Minute

func (a *app) worldCommand() *cobra.Command {
	return group("world", "Play in the city, and check the worlds' logs",
		a.worldCreateCommand(), a.worldInspectCommand(), a.worldActCommand(), a.worldDisconnectCommand(),
		a.worldRunCommand(), a.worldGateCommand(), a.worldVerifyCommand(),
	)
}

// cityLink reaches the city at --server, or else the data folder's.
func (a *app) cityLink(ctx context.Context, do func(context.Context, *client.Client) error) error {
	err := a.useMarket(ctx, config.Play, do)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && (refusal.Status == http.StatusMethodNotAllowed || strings.HasPrefix(refusal.Message, "no such route")) {
		return errors.New("that node runs no city; see --city")
	}
	return err
}

// worldHint writes out a command about a character, for the same data folder and the same city.
func (a *app) worldHint(command, name string) string {
	words := []string{"world", command, datadir.ShellWord(name)}
	if a.server != "" {
		words = append(words, "--server", datadir.ShellWord(a.server))
	}
	dir, _ := a.dataDir() // The character's key was looked for there.
	return dir.Command(words...)
}

// characterKey names the key that plays a character. The manager's wallet plays the one that its purchases go to.
func characterKey(name string) (string, error) {
	if err := (city.Manifest{Name: name}).Check(); err != nil {
		return "", usageError("NAME: %w", err)
	}
	if name == datadir.ManagerKey {
		return name, nil
	}
	return cityhost.KeyName(name), nil
}

// playerNamed finds a character's key in the data folder, with Dir.Key or Dir.EnsureKey.
func (a *app) playerNamed(name string, find func(datadir.Dir, string) (*keypair.Full, error)) (player.Player, error) {
	keyName, err := characterKey(name)
	if err != nil {
		return player.Player{}, err
	}
	dir, err := a.dataDir()
	if err != nil {
		return player.Player{}, err
	}
	key, err := find(dir, keyName)
	if errors.Is(err, datadir.ErrNoKey) {
		err = fmt.Errorf("%w; to make the character: %s", err, a.worldHint("create", name))
	}
	return player.Player{Key: key, Link: a.cityLink}, err
}

func addManifestFlags(cmd *cobra.Command, manifest *city.Manifest) {
	flags := cmd.Flags()
	flags.StringVar(&manifest.Role, "role", "", "what a new character does; the house strategy knows farmer, miller, baker and courier")
	flags.StringVar(&manifest.Objective, "objective", "", "a new character's goal, which a model is told")
	flags.StringVar(&manifest.Color, "color", "", "a new character's colour on the map, such as #3f7fb0")
}

// created is the result of world create.
type created struct {
	cityhost.Outcome
	Name    string `json:"name"`
	Address string `json:"address"`
	// Wallet is the key's name, for souk wallet.
	Wallet string `json:"wallet"`
}

func (a *app) worldCreateCommand() *cobra.Command {
	var manifest city.Manifest
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a character, whose key stays in the data folder",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			manifest.Name = args[0]
			if err := manifest.Check(); err != nil {
				return usageError("%w", err)
			}
			me, err := a.playerNamed(manifest.Name, datadir.Dir.EnsureKey)
			if err != nil {
				return err
			}
			result := created{Name: manifest.Name, Address: me.Key.Address()}
			result.Wallet, _ = characterKey(manifest.Name) // Checked above.
			if result.Outcome, err = me.Register(cmd.Context(), manifest); err != nil {
				return err
			}
			return a.printOutcome(result, result.Outcome, func(w io.Writer) {
				fmt.Fprintf(w, "%s is in the city.\nIts key is the wallet %s, %s\nNext: %s\n", result.Name, result.Wallet, result.Address, a.worldHint("inspect", result.Name))
			})
		},
	}
	addManifestFlags(cmd, &manifest)
	return cmd
}

// printOutcome shows an accepted action with show, and fails for a rejected one.
func (a *app) printOutcome(value any, outcome cityhost.Outcome, show func(io.Writer)) error {
	if outcome.OK {
		return a.print(value, show)
	}
	if err := a.print(value, func(io.Writer) {}); err != nil {
		return err
	}
	return errors.New(describeOutcome(outcome))
}

func describeOutcome(outcome cityhost.Outcome) string {
	text := outcome.Type + " was accepted"
	if !outcome.OK {
		text = fmt.Sprintf("%s was rejected (%s): %s", outcome.Type, outcome.Code, outcome.Reason)
	} else if outcome.Result != nil {
		text = cmp.Or(outcome.Message, text)
	}
	return plaintext.Line(text, 500)
}

// acted is the result of world act. A task that fails on arrival makes it a rejection.
type acted struct {
	cityhost.Outcome
	Arrival *city.TaskOutcome `json:"arrival,omitempty"`
}

func (a *app) worldActCommand() *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:     "act NAME ACTION_JSON",
		Short:   "Sign and send one action, and wait for its journey if it has one",
		Long:    "Sign and send one action, and wait for its journey if it has one. The actions:\n\n" + cityhost.Examples,
		Example: `  souk world act Tidewater '{"type":"lease_land","plotId":"plot-7"}'`,
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			action, err := city.ParseAction([]byte(args[1]))
			if err != nil {
				return usageError("%w", err)
			}
			if timeout < 0 {
				return usageError("--wait cannot be negative")
			}
			return a.act(cmd.Context(), args[0], action, timeout)
		},
	}
	cmd.Flags().DurationVar(&timeout, "wait", taskWait, "the longest to wait for the journey; 0 returns at once")
	return cmd
}

func (a *app) worldDisconnectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "disconnect NAME",
		Short: "Park a character: it is frozen until its next action",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.act(cmd.Context(), args[0], city.Action{Type: city.Disconnect}, 0)
		},
	}
}

func (a *app) act(ctx context.Context, name string, action city.Action, timeout time.Duration) error {
	me, err := a.playerNamed(name, datadir.Dir.Key)
	if err != nil {
		return err
	}
	var result acted
	if result.Outcome, err = me.Act(ctx, action); err != nil {
		return err
	}
	travelling := result.Result != nil && result.Task != nil
	if travelling && timeout > 0 {
		a.notify("On the way, for %s.", plaintext.Count(result.Task.RemainingSeconds, "world second"))
	}
	if result.Arrival, err = me.Await(ctx, result.Outcome, timeout); err != nil {
		a.notify("The action is logged, but its end was not seen: %v.", err)
	}
	if arrival := result.Arrival; arrival != nil && arrival.OK {
		result.Message = arrival.Message
	} else if arrival != nil {
		result.OK, result.Code, result.Reason = false, arrival.Code, arrival.Message
	}
	return a.printOutcome(result, result.Outcome, func(w io.Writer) {
		fmt.Fprintln(w, describeOutcome(result.Outcome))
		if travelling && result.Arrival == nil {
			fmt.Fprintln(w, "To see how it ends:", a.worldHint("inspect", name))
		}
	})
}
