package cli

import "github.com/spf13/cobra"

func (a *app) proofCommands() []*cobra.Command {
	return nil
}
