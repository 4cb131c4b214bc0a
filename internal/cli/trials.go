package cli

import "github.com/spf13/cobra"

func (a *app) trialCommands() []*cobra.Command {
	return nil
}
