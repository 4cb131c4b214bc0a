package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var flagInHelp = regexp.MustCompile(`(?m)^  (?:-\w, |    )--([a-z-]+)`)

// help gives a command's output, and the flags that it lists, in order.
func help(t *testing.T, args ...string) (text string, flags []string) {
	t.Helper()
	var out, errs strings.Builder
	if status := Run(args, strings.NewReader(""), &out, &errs); status != 0 || errs.Len() > 0 {
		t.Fatalf("souk %q: status %d: %s", args, status, &errs)
	}
	for _, match := range flagInHelp.FindAllStringSubmatch(out.String(), -1) {
		flags = append(flags, match[1])
	}
	return out.String(), flags
}

func TestHelpShowsOwnFlagsAndThenTheGlobalOnesThatMatter(t *testing.T) {
	for args, want := range map[string]string{
		"--help":             "data help json offline verbose version",
		"ask --help":         ".*budget .*pin .*api-key daily-cap data json network offline server verbose",
		"help backup":        "help data json",
		"wallet list --help": "help data json network offline rpc-url server verbose",
	} {
		text, flags := help(t, strings.Fields(args)...)
		if got := strings.Join(flags, " "); !regexp.MustCompile("^"+want+"$").MatchString(got) || !strings.Contains(text, "souk help flags") {
			t.Errorf("souk %s lists %q, want %q and where to find the rest:\n%s", args, got, want, text)
		}
	}
}

func TestEveryGlobalFlagIsListedAndAccepted(t *testing.T) {
	root := &cobra.Command{Use: "souk"}
	a := &app{}
	a.addSettings(root)
	a.addCommands(root)
	addCompletion(root)
	var global []string
	root.PersistentFlags().VisitAll(func(flag *pflag.Flag) { global = append(global, flag.Name) })
	if _, listed := help(t, "help", "flags"); !slices.Equal(listed, global) {
		t.Errorf("souk help flags lists %q, want %q", listed, global)
	}
	unseen := slices.Clone(global)
	for path, names := range globalFlagsInHelp {
		words := strings.Fields(path)[1:]
		if cmd, _, err := root.Find(words); err != nil || cmd.CommandPath() != path {
			t.Errorf("there is no command %q", path)
		}
		_, listed := help(t, append(words, "--channels=2", "--key-seed=x", "--help")...) // An unknown flag would fail.
		for name := range strings.FieldsSeq(names) {
			if !slices.Contains(listed, name) {
				t.Errorf("%s --help does not list --%s", path, name)
			}
			unseen = slices.DeleteFunc(unseen, func(other string) bool { return other == name })
		}
	}
	if len(unseen) > 0 {
		t.Errorf("no command's help lists %q", unseen)
	}
}
