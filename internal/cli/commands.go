package cli

import (
	"slices"

	"github.com/spf13/cobra"
)

func (a *app) commands() []*cobra.Command {
	return slices.Concat([]*cobra.Command{
		a.askCommand(),
		a.planCommand(),
		a.agentsCommand(),
		a.payCommand(),
		a.walletCommand(),
		a.serveCommand(),
		a.localnetCommand(),
		a.facilitatorCommand(),
		a.deployCommand(),
		a.keysCommand(),
		a.doctorCommand(),
		a.evaluateCommand(),
		a.backupCommand(),
		a.restoreCommand(),
		a.versionCommand(),
	}, a.proofCommands(), a.operatorCommands(), a.trialCommands(), a.worldCommands(), a.mcpCommands(), a.toolZeroCommands())
}
