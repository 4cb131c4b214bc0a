package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"souk/agents"
	"souk/internal/chain/stellarrpc"
	"souk/internal/ops/config"
	"souk/internal/platform/llm"
	"souk/internal/platform/logs"
	"souk/internal/platform/safehttp"
)

const defaultRetention = 90 * 24 * time.Hour

// ownVariable annotates a flag with its variable, where the usual one is another command's.
const ownVariable = "variable"

const variablesHelp = "Every flag can also be set by a variable: SOUK_ and its name in capitals, such as SOUK_LEDGER_CLOSE."

// addSettings defines the global flags. globalFlagsInHelp says in which commands' help each appears.
func (a *app) addSettings(root *cobra.Command) {
	s, flags := &a.settings, root.PersistentFlags()
	flags.StringVar(&a.dataPath, "data", "", "`folder` for keys, database and local chain (default: your user's data folder)")
	flags.BoolVar(&a.json, "json", false, "print one JSON value; progress and logs go to standard error")
	flags.BoolVar(&a.verbose, "verbose", false, "log one level more")
	flags.String("log-level", "", "the least `level` to log: debug, info, warn or error (default: info for a server, else warn)")
	flags.String("log-format", logs.Text, "the `format` of the log on standard error: text or json")
	flags.BoolVar(&s.Offline, "offline", false, "connect to loopback addresses only")
	flags.Var(urlValue{&a.server}, "server", "use the market that is running at this `URL`")
	flags.StringVar(&a.apiKey, "api-key", "", "the API `key` with which to spend, under its caps")
	flags.StringVar(&s.DatabaseURL, "database-url", "", "`URL` of a PostgreSQL database that several nodes share, in place of the folder's own")
	flags.BoolVar(&s.NewBooks, "new-books", false, "go on with empty books in a data folder whose database is lost")
	flags.StringVar(&s.KeySeed, "key-seed", "", "a random `secret` from which the nodes on --database-url derive the same keys")

	flags.StringVar(&s.Network, "network", "", "the `network`: local, testnet or pubnet (default: the data folder's, or local)")
	flags.Var(urlsValue{&s.RPCURL, &s.FallbackRPCURLs}, "rpc-url", "`URL` of a Stellar RPC server, in place of the embedded network (repeat it for fallbacks)")
	flags.StringVar(&s.ContractID, "contract-id", "", "`address` of the registry; also read from CONTRACT_ID")
	flags.DurationVar(&s.LedgerClose, "ledger-close", 0, "time between the local network's ledgers (default: final at once)")
	flags.Var(urlValue{&s.FacilitatorURL}, "facilitator-url", "`URL` of an outside facilitator, in place of the embedded one")
	flags.StringVar(&s.FacilitatorKey, "facilitator-key", "", "`key` for --facilitator-url")
	flags.IntVar(&s.Channels, "channels", config.DefaultChannels, "how many payments can land in one ledger")
	flags.Int64Var(&s.MaxInclusionFee, "max-inclusion-fee", stellarrpc.DefaultMaxInclusionFee, "the most to bid for a place in a ledger, in `stroops`")

	flags.Var(positiveAmount(&s.PriceUnit), "price-unit", "the unit of price in the manager's score (default: each bucket's own)")
	flags.Var(positiveAmount(&s.DailyCap), "daily-cap", "the most USDC that a wallet spends in a UTC day (default 100; required on pubnet)")
	flags.Var(positiveAmount(&s.LossCap), "loss-cap", "the USDC that unproven workers may take for nothing in a UTC day, before no more are hired (default 0.2)")
	flags.Var(positiveAmount(&s.DailyFeeCap), "daily-fee-cap", "the most XLM to spend on network fees in a UTC day (default 1000; on pubnet 50)")
	flags.DurationVar(&s.Retention, "retention", defaultRetention, "how long a new query's documents and files are kept; 0 for until they are deleted")
	flags.Var(urlValue{&s.PublicURL}, "public-url", "`URL` at which others reach this node (default: the listening address)")
	flags.Var(addressesValue(&s.AllowAddresses), "allow-address", "a private `address` or range at which listed endpoints may be (repeatable)")

	flags.BoolVar(&s.City, "city", true, "run the city, and sell its goods and services in the market")
	flags.BoolVar(&s.HouseAgents, "house-agents", true, "let the house agents play in the city")
	flags.IntVar(&s.CitySpeed, "city-speed", 1, "how many of the city's `seconds` pass in one second")

	flags.Var(listValue(a.addSource), "source", "another address for a source of prices, news or background, as `NAME=URL` (repeatable)")
	flags.StringSliceVar(&s.AllowSources, "allow-source", nil, "use this `source` on pubnet although its terms limit resale (repeatable)")
	flags.StringVar(&s.Contact, "contact", "", "your URL or `address`, which sources are told in the User-Agent")
}

// readSettings fills in flags from the environment, and checks them.
func (a *app) readSettings(cmd *cobra.Command) error {
	var failures []error
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		variable := "SOUK_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if own := flag.Annotations[ownVariable]; own != nil {
			variable = own[0]
		}
		value := os.Getenv(variable)
		if flag.Changed || value == "" || flag.Name == "help" {
			return
		}
		values := []string{value}
		if _, isList := flag.Value.(listValue); isList || flag.Value.Type() == "stringSlice" {
			values = strings.Split(value, ",")
		}
		for _, one := range values {
			if err := flag.Value.Set(strings.TrimSpace(one)); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", variable, err))
			}
		}
		flag.Changed = true
	})
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if err := checkFlag(flag); flag.Changed && err != nil {
			failures = append(failures, fmt.Errorf("--%s: %w", flag.Name, err))
		}
	})
	if a.csv && a.json {
		failures = append(failures, errors.New("give --csv or --json, not both"))
	}
	if a.settings.ContractID == "" {
		a.settings.ContractID = os.Getenv("CONTRACT_ID")
	}
	return errors.Join(append(failures, a.startLog(cmd), checkSettings(a.settings))...)
}

// model gives the language model that the LLM_ variables name, or nil.
func (a *app) model() (*llm.Model, error) {
	return llm.FromEnv(os.Getenv, safehttp.Trusted(a.settings.Offline))
}

func (a *app) startLog(cmd *cobra.Command) error {
	format, named := cmd.Flag("log-format").Value.String(), cmd.Flag("log-level").Value.String()
	if format != logs.Text && format != logs.JSON {
		return fmt.Errorf("--log-format is text or json, not %.40q", format)
	}
	level := slog.LevelWarn
	if named != "" && level.UnmarshalText([]byte(named)) != nil {
		return fmt.Errorf("--log-level is debug, info, warn or error, not %.40q", named)
	}
	if named == "" && cmd.Annotations[logsInfo] != "" {
		level = slog.LevelInfo
	}
	if a.verbose {
		level -= slog.LevelWarn - slog.LevelInfo
	}
	a.log = logs.New(a.stderr, format, level)
	return nil
}

func (a *app) addSource(text string) error {
	name, address, _ := strings.Cut(text, "=")
	if err := config.CheckURL(strings.ReplaceAll(address, "{topic}", "topic")); err != nil {
		return fmt.Errorf("want NAME=URL: %w", err)
	}
	if a.settings.Sources == nil {
		a.settings.Sources = map[string]string{}
	}
	if _, err := agents.Builtin(agents.Config{Sources: map[string]string{name: address}}); err != nil {
		return err
	}
	if name == "rss" { // Feeds add up, where any other source is replaced.
		address = strings.TrimSpace(a.settings.Sources[name] + " " + address)
	}
	a.settings.Sources[name] = address
	return nil
}
