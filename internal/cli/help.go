package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The global flags, by topic.
const (
	basicFlags       = "data json offline verbose "
	clientFlags      = "server api-key "
	networkFlags     = "network rpc-url contract-id "
	capFlags         = "daily-cap loss-cap daily-fee-cap "
	facilitatorFlags = "facilitator-url facilitator-key "
	settlementFlags  = "channels max-inclusion-fee "
	logFlags         = "log-level log-format "
	databaseFlags    = "database-url key-seed "
	cityFlags        = "city house-agents city-speed "
	sourceFlags      = "source allow-source contact "
)

// globalFlagsInHelp names the global flags that each command's help shows. A command with no entry has its parent's.
// It affects help only: every command accepts every global flag.
var globalFlagsInHelp = map[string]string{
	"souk":             basicFlags,
	"souk ask":         basicFlags + clientFlags + "network daily-cap",
	"souk plan":        basicFlags + clientFlags + "network price-unit",
	"souk sessions":    basicFlags + clientFlags,
	"souk agents":      basicFlags + "server network price-unit",
	"souk pay":         basicFlags + "network daily-cap",
	"souk wallet":      basicFlags + "server network rpc-url",
	"souk mcp":         "data offline verbose " + clientFlags + "network daily-cap",
	"souk agent":       basicFlags + networkFlags + "server allow-address",
	"souk paywall":     basicFlags + clientFlags + networkFlags + facilitatorFlags + logFlags,
	"souk sell":        basicFlags + clientFlags + networkFlags + facilitatorFlags + logFlags + "public-url allow-address",
	"souk receipt":     basicFlags + clientFlags + "rpc-url",
	"souk audit":       basicFlags + databaseFlags + "rpc-url",
	"souk dispute":     basicFlags + clientFlags,
	"souk disputes":    basicFlags + networkFlags + "server",
	"souk timeline":    basicFlags + "server",
	"souk trials":      basicFlags + clientFlags + "daily-cap",
	"souk evaluate":    "json offline",
	"souk world":       basicFlags + "server house-agents city-speed",
	"souk world gate":  "json",
	"souk tool-zero":   "data verbose",
	"souk demo":        "data json verbose ledger-close " + logFlags + cityFlags,
	"souk doctor":      basicFlags + networkFlags + facilitatorFlags + sourceFlags + databaseFlags + "server",
	"souk keys":        "data json " + databaseFlags,
	"souk migrate":     "data json offline database-url",
	"souk backup":      "data json",
	"souk restore":     "data json",
	"souk deploy":      basicFlags + networkFlags + "max-inclusion-fee",
	"souk localnet":    "data json verbose ledger-close public-url " + logFlags,
	"souk facilitator": basicFlags + settlementFlags + logFlags + "server network rpc-url daily-fee-cap public-url",
	"souk version":     "json",
	"souk completion":  "",
	"souk serve": basicFlags + networkFlags + capFlags + facilitatorFlags + settlementFlags + logFlags + databaseFlags +
		cityFlags + sourceFlags + "server ledger-close price-unit public-url allow-address new-books retention",
}

// addHelp leaves out of each command's help the global flags that seldom matter to it, and adds `souk help flags`.
func addHelp(root *cobra.Command) {
	all := &cobra.Command{Use: "flags", Short: "List the global flags, which every command accepts"}
	all.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		fmt.Fprintf(cmd.OutOrStdout(), "Every command accepts these flags. %s\n\n%s", variablesHelp, root.PersistentFlags().FlagUsages())
	})
	root.AddCommand(all)

	usage := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		shown := globalFlagsFor(cmd)
		root.PersistentFlags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = !slices.Contains(shown, flag.Name) })
		defer root.PersistentFlags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = false })
		err := usage(cmd)
		fmt.Fprintln(cmd.OutOrStderr(), "\nUse \"souk help flags\" for all the global flags.")
		return err
	})
}

func globalFlagsFor(cmd *cobra.Command) []string {
	names, listed := globalFlagsInHelp[cmd.CommandPath()]
	if !listed && cmd.HasParent() {
		return globalFlagsFor(cmd.Parent())
	}
	return strings.Fields(names)
}
