package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"souk/internal/model/session"
	"souk/internal/ops/datadir"
	"souk/internal/platform/plaintext"
)

// choiceTimeout frees a script that was left running in a terminal.
const choiceTimeout = 2 * time.Minute

// carriedFlags say where a query runs, under which caps, and where its files go. None of them is a secret.
var carriedFlags = []string{"data", "server", "network", "offline", "daily-cap", "loss-cap", "price-unit", "out"}

// menu offers a declined query's suggestions: to be chosen by number at a terminal, and otherwise as commands.
type menu struct {
	cmd *cobra.Command
	// files are the paths that were supplied.
	files []string
	// keyboard is nil if no one is there to choose.
	keyboard *bufio.Reader
	prompts  io.Writer
}

func (a *app) newMenu(cmd *cobra.Command, files []string) menu {
	m := menu{cmd: cmd, files: files, prompts: a.stdout}
	if !a.json && !a.csv && !slices.Contains(files, "-") && isTerminal(a.stdin) && isTerminal(a.stdout) {
		m.keyboard = bufio.NewReader(a.stdin)
	}
	return m
}

func (m menu) write(w io.Writer, suggestions []session.Suggestion) {
	if len(suggestions) > 0 {
		fmt.Fprintln(w, "\nYou could ask:")
	}
	for i, s := range suggestions {
		fmt.Fprintf(w, "  %d. %s\n", i+1, plaintext.Clean(s.Text))
		if m.keyboard == nil {
			fmt.Fprintf(w, "     %s\n", m.command(s.Request))
		}
	}
}

// taken shows the command that a choice stands for, which is the one to repeat if its result is lost.
func (m menu) taken(request session.Suggested) {
	fmt.Fprintf(m.prompts, "\n%s\n", m.command(request))
}

// command is the one that was run, for another request.
func (m menu) command(request session.Suggested) string {
	var flags []string
	add := func(name, value string) {
		if value != "" {
			flags = append(flags, "--"+name+"="+datadir.ShellWord(value))
		}
	}
	if request.Budget != session.DefaultBudget {
		add("budget", request.Budget.String())
	}
	for _, file := range m.files[:min(len(request.Files), len(m.files))] {
		add("file", file)
	}
	add("text-from", request.TextFrom)
	add("after", request.After)
	add("capability", request.Capability)
	add("pin", strings.Join(request.Pin, ","))
	add("exclude", strings.Join(request.Exclude, ","))
	if request.Share {
		flags = append(flags, "--share")
	}
	m.cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name == "csv" && flag.Value.String() == "true" {
			flags = append(flags, "--csv")
		}
		if slices.Contains(carriedFlags, flag.Name) {
			add(flag.Name, flag.Value.String())
		} else if flag.Name == "api-key" {
			add(flag.Name, "KEY")
		}
	})
	words := slices.Insert(flags, 0, datadir.ShellWord(request.Query))
	if strings.HasPrefix(request.Query, "-") {
		words = append(words[1:], "--", words[0])
	}
	return plaintext.Clean(m.cmd.CommandPath() + " " + strings.Join(words, " "))
}

// choose gives the number that was typed, from 1, or 0 for none.
func (m menu) choose(ctx context.Context, count int) int {
	if m.keyboard == nil || count == 0 {
		return 0
	}
	ctx, stop := context.WithTimeout(ctx, choiceTimeout)
	defer stop()
	for {
		fmt.Fprintf(m.prompts, "Type a number to %s that, or press Enter to leave it: ", m.cmd.Name())
		line, err := readLine(ctx, m.keyboard)
		if err != nil {
			fmt.Fprintln(m.prompts)
			return 0
		}
		if number, _ := strconv.Atoi(line); line == "" || number >= 1 && number <= count {
			return number
		}
	}
}

// keyOfChoice lets a command that is repeated under its key take the same suggestion without paying again.
func keyOfChoice(declinedID string, number int) string {
	return fmt.Sprintf("choice-%d-%s", number, declinedID)
}
