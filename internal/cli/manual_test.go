package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"souk/internal/testkit/expect"
)

var (
	blockOrSpan = regexp.MustCompile("(?s)```sh[^\n]*\n.*?```|```.*?```|`[^`]+`")
	quoted      = regexp.MustCompile(`"[^"]*"|'[^']*'|\\\n| # .*`)
	// A command starts a line or a substitution. A span that starts with a flag is of any command.
	soukCommand = regexp.MustCompile("(?m)(?:^|`|\\$\\()souk ([^|>&)`\n]*)|^`(--[^`]*)")
	subcommand  = regexp.MustCompile(`^[a-z][a-z-]*$`)
)

// This covers the commands that no test runs: those in prose and in the reference, and those for a public network.
func TestTheManualNamesOnlyRealCommandsAndFlags(t *testing.T) {
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		for _, page := range expect.Must(filepath.Glob("../../" + pattern)) {
			for _, name := range unknownNames(string(expect.Must(os.ReadFile(page)))) {
				t.Errorf("%s: souk has no %s", page, name)
			}
		}
	}
}

func TestUnknownCommandsAndFlagsAreFound(t *testing.T) {
	page := "`souk wallet burn`, `--budget 1`, `--bogus` and `git --bare`.\n" +
		"```sh internet\nX=$(souk --data x ask \"a --b\" \\\n  --listen y | jq --raw)   # --c\nsouk buy\n```\n"
	if got, want := unknownNames(page), []string{"wallet burn", "--bogus", "ask --listen", "buy"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func unknownNames(page string) (unknown []string) {
	root, a := &cobra.Command{Use: "souk"}, &app{}
	a.addSettings(root)
	a.addCommands(root)
	addCompletion(root)
	addHelp(root)
	root.InitDefaultHelpCmd()
	for _, code := range blockOrSpan.FindAllString(page, -1) {
		if strings.HasPrefix(code, "```") && !strings.HasPrefix(code, "```sh") {
			continue
		}
		for _, match := range soukCommand.FindAllStringSubmatch(quoted.ReplaceAllString(code, " "), -1) {
			words := strings.Fields(match[1] + match[2])
			cmd, rest, _ := root.Find(words)
			report := func(name string) { unknown = append(unknown, strings.TrimPrefix(cmd.CommandPath()+" "+name, "souk ")) }
			takesWords := cmd.Use != cmd.Name()
			if len(rest) > 0 && subcommand.MatchString(rest[0]) && !takesWords {
				report(rest[0])
			}
			for _, word := range words {
				flag, _, _ := strings.Cut(word, "=")
				if name, ok := strings.CutPrefix(flag, "--"); ok && name != "help" && !hasFlag(cmd, name, match[2] != "") {
					report(flag)
				}
			}
		}
	}
	return unknown
}

func hasFlag(cmd *cobra.Command, name string, orBelow bool) bool {
	return cmd.Flag(name) != nil || orBelow && slices.ContainsFunc(cmd.Commands(), func(below *cobra.Command) bool { return hasFlag(below, name, true) })
}
