package cli

import "github.com/spf13/cobra"

func (a *app) operatorCommands() []*cobra.Command {
	return nil
}
