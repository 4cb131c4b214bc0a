package cli

import (
	"github.com/spf13/cobra"

	"souk/internal/ops/config"
	"souk/internal/platform/logs"
)

// addCompletion adds cobra's completion command, and the values of the flags that take one of a few.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	// On its own it answers an unknown shell with its help and status 0, and the shell would then run the help.
	completion, _, _ := root.Find([]string{"completion"})
	completion.RunE = showHelp
	for flag, values := range map[string][]string{
		"network":    {config.Local, config.Testnet, config.Pubnet},
		"log-format": {logs.Text, logs.JSON},
		"log-level":  {"debug", "info", "warn", "error"},
	} {
		_ = root.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // Each is defined.
	}
}
