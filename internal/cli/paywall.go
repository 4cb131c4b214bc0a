package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"souk/internal/market/gateway"
	"souk/internal/market/operator"
	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/platform/safehttp"
)

const (
	// defaultJobTimeout leaves a buyer, who waits 45 s, time for the settlement.
	defaultJobTimeout = 25 * time.Second
	longestJobTimeout = 2 * time.Minute
)

type paywallFlags struct {
	agent, listen   string
	service         gateway.UpstreamConfig
	schema, example string
	exampleRequests []string
	timeout         time.Duration
}

func (a *app) paywallCommand() *cobra.Command {
	var f paywallFlags
	cmd := &cobra.Command{
		Use:   "paywall",
		Short: "Sell an existing HTTP service as a listed agent, with no change to its code",
		Long: "Paywall takes x402 payments for an agent at its listed price, and has the service at --upstream do each job.\n" +
			"In --upstream, {field} is filled in from the job's input. In --upstream and --header, ${NAME} is read from the\n" +
			"environment. The service's 400, 404, 422 or 429 declines the job. Only a job that was done is charged for.",
		Example: "  souk paywall --agent acme_weather --listen 127.0.0.1:9402 \\\n" +
			"    --upstream 'http://127.0.0.1:9000/weather?city={city}' --header 'X-Api-Key: ${WEATHER_KEY}'",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runPaywall(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.agent, "agent", "", "the `id` under which the service is listed")
	flags.StringVar(&f.service.URL, "upstream", "", "the service's `URL`, which may hold {field}s")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:9402", "the `address` to listen on")
	flags.StringVar(&f.service.Method, "method", "", "the service's `method` (default: GET if the URL has fields, else POST)")
	flags.StringArrayVar(&f.service.Headers, "header", nil, "a `'Name: value'` to send to the service (repeatable)")
	flags.StringVar(&f.schema, "input-schema", "", "the input's JSON Schema, or a `file` that holds it (default: the URL's fields, as strings)")
	flags.StringVar(&f.example, "example", "", "an input that the service can do, as `JSON` or a file; agent check sends it")
	flags.StringArrayVar(&f.exampleRequests, "example-request", nil, "`text` in which someone might ask for the service; it helps planners find it (repeatable)")
	flags.StringSliceVar(&a.settings.AllowOrigins, "allow-origin", nil, "a web `origin` whose pages may buy (repeatable)")
	flags.DurationVar(&f.timeout, "timeout", defaultJobTimeout, "how long the service has for a job")
	for _, name := range []string{"agent", "upstream"} {
		_ = cmd.MarkFlagRequired(name) // Each was just defined.
	}
	return cmd
}

func (a *app) runPaywall(ctx context.Context, f paywallFlags) error {
	gw, err := a.describeService(f)
	if err != nil {
		return usageError("%w", err)
	}
	listener, address, err := safehttp.Listen(f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	setup, err := a.setUpPaywall(ctx, gw)
	if err != nil {
		return err
	}
	defer setup.close()

	row, listed := gw.Catalog.Snapshot().Agent(f.agent)
	if _, standard := capability.Lookup(row.Capability); standard {
		// The URL's fields now have to be those of the capability's own schema.
		if err := a.describeStandard(f, gw, row.Capability); err != nil {
			return usageError("%w", err)
		}
	}
	if !listed || !row.Active {
		a.notify("%s is not on the market, so the paywall answers 503 until it is; see: souk agent register --help", f.agent)
	}
	at := listening{URL: "http://" + safehttp.Dialable(address).String(), Network: setup.network}
	at.RPCURL = "" // It may hold a provider's key, and this goes to logs.
	err = a.print(at, func(w io.Writer) {
		fmt.Fprintf(w, "The paywall of %s is at %s%s\n", f.agent, at.URL, moneyKind(at.Network))
		fmt.Fprintln(w, "  To try it:", setup.home.Command("agent check", f.agent))
	})
	if err != nil {
		return err
	}
	return gw.Serve(ctx, listener)
}

// describeService checks all that the flags say of the service, before anything is started.
func (a *app) describeService(f paywallFlags) (*gateway.Gateway, error) {
	if err := operator.CheckID(f.agent); err != nil {
		return nil, err
	}
	if f.timeout <= 0 || f.timeout > longestJobTimeout {
		return nil, fmt.Errorf("--timeout is above zero and at most %s", longestJobTimeout)
	}
	if err := schemas.CheckExamples(f.exampleRequests); err != nil {
		return nil, fmt.Errorf("--example-request: %w", err)
	}
	if f.schema != "" {
		source, err := a.readJSON(f.schema)
		if err == nil {
			f.service.Schema, err = schemas.Parse(source)
		}
		if err != nil {
			return nil, fmt.Errorf("--input-schema: %w", err)
		}
	}
	service, err := a.newUpstream(f.service)
	if err != nil {
		return nil, err
	}
	gw := &gateway.Gateway{Agent: f.agent, Upstream: service, ExampleRequests: f.exampleRequests, Timeout: f.timeout, Log: a.log}
	gw.Example, err = a.exampleFor(service.Schema, f.example)
	return gw, err
}

func (a *app) newUpstream(cfg gateway.UpstreamConfig) (*gateway.Upstream, error) {
	cfg.Getenv, cfg.HTTP = os.Getenv, safehttp.Trusted(a.settings.Offline)
	return gateway.NewUpstream(cfg)
}

func (a *app) describeStandard(f paywallFlags, gw *gateway.Gateway, name string) (err error) {
	if f.schema != "" {
		a.notify("Buyers are shown the standard input of %s; --input-schema only narrows what is accepted.", name)
		return nil
	}
	spec, _ := capability.Lookup(name)
	if f.service.Schema, err = schemas.Parse(spec.InputSchema); err == nil {
		gw.Upstream, err = a.newUpstream(f.service)
	}
	return err
}

func (a *app) exampleFor(schema *schemas.Input, given string) (json.RawMessage, error) {
	switch {
	case schema == nil && given != "":
		return nil, errors.New("--example goes with --input-schema, or with {field}s in --upstream")
	case schema == nil:
		return nil, nil
	case given == "":
		if err := schema.Check(schema.Example()); err != nil {
			a.notify("The input that souk made up for the 402 does not fit the schema; give one with --example.")
		}
		return schema.Example(), nil
	}
	example, err := a.readJSON(given)
	if err == nil && len(example) > schemas.MaxBytes {
		err = fmt.Errorf("it has over %d bytes", schemas.MaxBytes)
	}
	if err == nil {
		err = schema.Check(example)
	}
	if err != nil {
		return nil, fmt.Errorf("--example: %w", err)
	}
	return example, nil
}
