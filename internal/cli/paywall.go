package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"souk/internal/market/gateway"
	"souk/internal/market/gateway/upstream"
	"souk/internal/market/operator"
	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/platform/safehttp"
)

type paywallFlags struct {
	sellingFlags
	agent                 string
	route                 upstream.RouteConfig
	schema, example, body string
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
	flags.StringVar(&f.route.URL, "upstream", "", "the service's `URL`, which may hold {field}s")
	flags.StringVar(&f.route.Method, "method", "", "the service's `method` (default: GET if the URL has fields, else POST)")
	flags.StringVar(&f.schema, "input-schema", "", "the input's JSON Schema, or a `file` that holds it (default: the URL's fields, as strings)")
	flags.StringVar(&f.example, "example", "", "an input that the service can do, as `JSON` or a file; agent check sends it")
	flags.StringVar(&f.body, "body", "", "the `JSON` to send in place of the input, or a file that holds it; its strings may hold {field}s")
	flags.StringVar(&f.route.Poll, "poll", "", "the `URL` at which to ask about a job if its 202 has no link, such as http://host/jobs/{id}")
	a.addSellingFlags(cmd, &f.sellingFlags)
	for _, name := range []string{"agent", "upstream"} {
		_ = cmd.MarkFlagRequired(name) // Each was just defined.
	}
	return cmd
}

func (a *app) runPaywall(ctx context.Context, f paywallFlags) (err error) {
	if f.route.Access, err = a.serviceAccess(ctx, f.sellingFlags); err != nil {
		return err
	}
	listing, err := a.describeService(&f)
	if err != nil {
		return usageError("%w", err)
	}
	listener, address, err := safehttp.Listen(f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	gw := a.newGateway(f.sellingFlags)
	setup, err := a.setUpPaywall(ctx, gw, paywallSpec{sellingFlags: f.sellingFlags, name: f.agent, agents: []string{f.agent}})
	if err != nil {
		return err
	}
	defer setup.close()

	row, listed := gw.Catalog.Snapshot().Agent(f.agent)
	if _, standard := capability.Lookup(row.Capability); standard {
		// The URL's fields now have to be those of the capability's own schema.
		if err := a.describeStandard(f, &listing, row.Capability); err != nil {
			return usageError("%w", err)
		}
	}
	if !listed || !row.Active {
		a.notify("%s is not on the market, so the paywall answers 503 until it is; see: souk agent register --help", f.agent)
	}
	gw.Listings[gateway.EveryPath] = listing
	at := setup.listening(address)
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
func (a *app) describeService(f *paywallFlags) (listing gateway.Listing, err error) {
	if err := operator.CheckID(f.agent); err != nil {
		return listing, err
	}
	if err := schemas.CheckExamples(f.exampleRequests); err != nil {
		return listing, fmt.Errorf("--example-request: %w", err)
	}
	if f.schema != "" {
		source, err := a.readJSON(f.schema)
		if err == nil {
			f.route.Schema, err = schemas.Parse(source)
		}
		if err != nil {
			return listing, fmt.Errorf("--input-schema: %w", err)
		}
	}
	if f.body != "" {
		if f.route.Body, err = a.readJSON(f.body); err != nil {
			return listing, fmt.Errorf("--body: %w", err)
		}
	}
	route, err := upstream.NewRoute(f.route)
	if err != nil {
		return listing, err
	}
	listing = gateway.Listing{Agent: f.agent, Service: route, Schema: route.Schema, ExampleRequests: f.exampleRequests}
	listing.Example, err = a.exampleFor(route.Schema, f.example)
	return listing, err
}

func (a *app) describeStandard(f paywallFlags, listing *gateway.Listing, name string) (err error) {
	if f.schema != "" {
		a.notify("Buyers are shown the standard input of %s; --input-schema only narrows what is accepted.", name)
		return nil
	}
	spec, _ := capability.Lookup(name)
	if f.route.Schema, err = schemas.Parse(spec.InputSchema); err == nil {
		listing.Service, err = upstream.NewRoute(f.route)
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
