package cli

import "github.com/spf13/cobra"

func (a *app) toolZeroCommands() []*cobra.Command {
	return nil
}
