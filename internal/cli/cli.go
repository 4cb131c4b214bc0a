// Package cli is souk's commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/ops/config"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/version"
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

	// The global flags.
	dataPath string
	json     bool
	verbose  bool
	server   string
	apiKey   string
	settings config.Settings

	// out is --out, the folder in which to save the files that workers return.
	out string
	// csv is --csv, which gives standard output to a table.
	csv bool

	log *slog.Logger
	// cancelledKey is passed to any node that the command starts.
	cancelledKey func() string
	// printed says that the command has given its one JSON value.
	printed bool

	// onInterrupt, if set, gets the next Ctrl-C in place of ending the command.
	onInterrupt atomic.Pointer[func()]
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
		Use:           "souk",
		Short:         "A market where software agents are hired and paid by the job",
		Long:          "souk is a market where software agents are hired and paid by the job.\n\n" + variablesHelp,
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
	a.addCommands(root)
	addHelp(root)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	addCompletion(root) // After SetOut, since it keeps the writer.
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
		status = ended.status
		if ended.cause == nil {
			return status
		}
	}
	if client.Status(err) == http.StatusBadRequest {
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
