package cli

import (
	"github.com/spf13/cobra"
)

// addCommands puts each command under what it is for.
func (a *app) addCommands(root *cobra.Command) {
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Buying", a.askCommand(), a.planCommand(), a.sessionsCommand(), a.agentsCommand(), a.payCommand(), a.walletCommand(),
		a.mcpCommand())
	section("Selling", a.sellCommand(), a.agentCommand(), a.paywallCommand())
	section("Checking", a.receiptCommand(), a.auditCommand(), a.acceptCommand(), a.disputeCommand(), a.disputesCommand(),
		a.timelineCommand(), a.trialsCommand(), a.trustCommand(), a.banCommand(), a.evaluateCommand())
	section("Playing", a.worldCommand(), a.toolZeroCommand())
	section("Running a node", a.serveCommand(), a.demoCommand(), a.doctorCommand(), a.keysCommand(), a.backupCommand(),
		a.restoreCommand(), a.migrateCommand(), a.deployCommand(), a.localnetCommand(), a.facilitatorCommand())
	root.AddCommand(a.versionCommand())
}

// group is a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: showHelp}
	cmd.AddCommand(commands...)
	return cmd
}

func showHelp(cmd *cobra.Command, _ []string) error {
	return cmd.Help()
}
