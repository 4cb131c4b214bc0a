package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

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
	return a.folderCommand(words...)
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

// createResult is what world create prints.
type createResult struct {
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
			result := createResult{Name: manifest.Name, Address: me.Key.Address()}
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
