// Package cli is souk's commands.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"souk/internal/config"
	"souk/internal/plaintext"
	"souk/internal/version"
	"souk/internal/wire"
)

// The exit statuses.
const (
	exitFailed   = 1
	exitUsage    = 2
	exitDeclined = 3
)

// app is one run of a command.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	dataPath string
	json     bool
	verbose  bool
	server   string
	apiKey   string
	settings config.Settings

	log *slog.Logger
	// cancelledKey is passed to any node that the command starts.
	cancelledKey func() string
	// printed says that the command has given its one JSON value.
	printed bool

	// onInterrupt, if set, is offered the next Ctrl-C in place of ending the command.
	mu          sync.Mutex
	onInterrupt func()
}

// exit ends a command with a status. With no cause, the command has already said why.
type exit struct {
	status int
	cause  error
}

func (e *exit) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.cause.Error()
}

func (e *exit) Unwrap() error {
	return e.cause
}

func usageError(format string, args ...any) error {
	return &exit{status: exitUsage, cause: fmt.Errorf(format, args...)}
}

// Run runs one command and returns its exit status.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	ctx, stop := a.watchSignals()
	defer stop()
	started := false
	root := &cobra.Command{
		Use:   "souk",
		Short: "A market where software agents are hired and paid by the job",
		Long: "souk is a market where software agents are hired and paid by the job.\n\n" +
			"Every flag can also be set by a variable: SOUK_ and its name in capitals, such as SOUK_LEDGER_CLOSE.",
		Example:       `  souk ask "What is 17.5% of 2,480, and what is the sentiment of 'The launch went brilliantly'?"`,
		Version:       version.Current.Version,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(a.readSettings(cmd), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			started = err == nil
			return err
		},
	}
	a.addSettings(root)
	root.AddCommand(a.commands()...)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		// The flags after a bad one have not been read.
		inEnvironment, _ := strconv.ParseBool(os.Getenv("SOUK_JSON"))
		a.json = a.json || inEnvironment || slices.Contains(args, "--json")
		err = usageError("%w (see %s --help)", err, cmd.CommandPath())
	}
	return a.report(err)
}

func (a *app) report(err error) int {
	if err == nil {
		return 0
	}
	status := exitFailed
	if ended, ok := errors.AsType[*exit](err); ok {
		if status = ended.status; ended.cause == nil {
			return status
		}
	}
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Status == http.StatusBadRequest {
		status = exitUsage
	}
	message := strings.TrimSpace(plaintext.Clean(err.Error()))
	if errors.Is(err, context.Canceled) {
		message = "interrupted"
	}
	fmt.Fprintln(a.stderr, "souk:", message)
	if a.json && !a.printed {
		_ = a.print(struct {
			Error string `json:"error"`
		}{message}, nil)
	}
	return status
}

// watchSignals ends the context at SIGTERM, or at a Ctrl-C that no command has asked for. A further one ends the process.
func (a *app) watchSignals() (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(signals)
		defer cancel()
		for {
			select {
			case received := <-signals:
				handle := a.takeInterrupt(nil)
				if received != os.Interrupt || handle == nil {
					return
				}
				go handle()
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}

// takeInterrupt sets who is offered the next Ctrl-C, and returns who was.
func (a *app) takeInterrupt(handle func()) (previous func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	previous, a.onInterrupt = a.onInterrupt, handle
	return previous
}

// print gives a command's result: the value under --json, and else what show writes, made safe for a terminal.
func (a *app) print(value any, show func(w io.Writer)) error {
	a.printed = true
	if !a.json {
		var text strings.Builder
		show(&text)
		_, err := io.WriteString(a.stdout, plaintext.Clean(text.String()))
		return err
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(a.stdout, escapeControls(text.String()))
	return err
}

// escapeControls escapes the characters that JSON allows in a string and a terminal would obey.
func escapeControls(encoded string) string {
	var safe strings.Builder
	for _, r := range encoded {
		if r > '~' && plaintext.Clean(string(r)) == "" {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// notify tells the user something that is not the result.
func (a *app) notify(format string, args ...any) {
	fmt.Fprintln(a.stderr, plaintext.Clean(fmt.Sprintf(format, args...)))
}

// group is a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}
