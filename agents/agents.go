// Package agents holds souk's built-in workers: two for each standard capability, which differ in method and price.
//
// It is part of the souk program, and no promised Go API.
package agents

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"souk/agents/internal/calc"
	"souk/agents/internal/news"
	"souk/agents/internal/price"
	"souk/agents/internal/research"
	"souk/agents/internal/sentiment"
	"souk/agents/internal/source"
	"souk/agents/internal/summarize"
	"souk/internal/model/capability"
	"souk/internal/payment/acceptance"
)

// Config is what the workers need from the node that hosts them.
type Config struct {
	// HTTP reaches the outside sources.
	HTTP *http.Client
	// Sources gives other addresses for sources, by name. "rss" may have several, with spaces between.
	Sources map[string]string
	// Mainnet turns off the sources that forbid resale, unless AllowSources names them.
	Mainnet      bool
	AllowSources []string
	// Contact is the operator's URL or address, for the User-Agent.
	Contact string
	// Getenv, if set, reads the optional keys NEWSAPI_KEY and COINGECKO_API_KEY.
	Getenv func(string) string
	// Complete, if set, asks a language model.
	Complete func(ctx context.Context, system, prompt string) (string, error)
}

const jobTimeout = 20 * time.Second

// Builtin makes the built-in workers. It loads nothing and calls no source.
func Builtin(cfg Config) ([]capability.Worker, error) {
	sources, err := cfg.sources()
	if err != nil {
		return nil, err
	}
	prices := price.Feed{Sources: sources}
	desk := research.Reporter{Wikipedia: sources.Get(source.Wikipedia)}
	return []capability.Worker{
		define("mth_exact", capability.Math, 1000, calc.Exact,
			"Exact arithmetic in fractions, on numbers of up to 20,000 digits"),
		define("mth_sci", capability.Math, 2000, calc.Scientific,
			"Scientific calculator: roots, logarithms and trigonometry in long decimals"),
		define("snt_clause", capability.Sentiment, 1000, sentiment.Clauses,
			"Mood of reviews, news and market language, read clause by clause"),
		define("snt_social", capability.Sentiment, 1500, sentiment.Social{Complete: cfg.Complete}.Judge,
			"Mood of posts and chat by VADER, or of any language by the node's model"),
		define("sum_lead", capability.Summarize, 1500, summarize.Lead,
			"Summary from the leading sentences that carry a text's main terms"),
		define("sum_graph", capability.Summarize, 2500, summarize.Graph{Complete: cfg.Complete}.Summarize,
			"Summary from the most central sentences, by graph ranking"),
		define("prc_spot", capability.Price, 1000, prices.Spot,
			"Price from one source: Coinbase for coins, central banks' rates for currencies"),
		define("prc_pro", capability.Price, 3000, prices.Median,
			"Median price of several sources, less any that is down or far from the rest"),
		define("new_rss", capability.News, 1500, news.NewFeeds(sources).Headlines,
			"Headlines on a topic from publishers' RSS and Atom feeds"),
		define("new_api", capability.News, 2500, news.Search{Sources: sources}.Headlines,
			"Headlines on a topic from search services: GDELT and Hacker News"),
		defineResearch("res_brief", 12_000, desk.Brief,
			"Short sourced report: background, news, price, one summary and one mood"),
		defineResearch("res_dossier", 18_000, desk.Dossier,
			"Wider sourced report that summarizes and judges each body of evidence apart"),
	}, nil
}

func (cfg Config) sources() (*source.Catalog, error) {
	return source.NewCatalog(source.Config{
		HTTP: cfg.HTTP, URLs: cfg.Sources, Mainnet: cfg.Mainnet, Allow: cfg.AllowSources, Contact: cfg.Contact, Getenv: cfg.Getenv,
	})
}

func define[In capability.Checked, Out any](id, name string, priceMicro int64, do func(context.Context, In) (Out, error), description string) capability.Worker {
	return capability.Worker{
		ID: id, Capability: name, Description: description, PriceMicro: priceMicro, Timeout: jobTimeout,
		Run: typed(name, func(ctx context.Context, in In, _ capability.Hirer) (Out, error) { return do(ctx, in) }),
	}
}

func defineResearch(id string, priceMicro int64, do method[capability.ResearchInput, capability.ResearchOutput], description string) capability.Worker {
	return capability.Worker{
		ID: id, Capability: capability.Research, Description: description, PriceMicro: priceMicro, Timeout: research.Timeout,
		HiresOthers: true, Run: typed(capability.Research, do),
	}
}

type method[In capability.Checked, Out any] func(context.Context, In, capability.Hirer) (Out, error)

func typed[In capability.Checked, Out any](name string, do method[In, Out]) func(context.Context, capability.Job) (any, error) {
	return func(ctx context.Context, job capability.Job) (any, error) {
		in, err := capability.Decode[In](job.Input)
		if err != nil {
			return nil, capability.Decline("%v", err)
		}
		out, err := do(ctx, in, job.Hirer)
		if err != nil {
			return nil, err
		}
		output, err := json.Marshal(out)
		if err != nil {
			return nil, err
		}
		// An output that a buyer refuses counts as a failure, so an odd input could otherwise cost the worker its reputation.
		if err := acceptance.Check(name, job.Input, output); err != nil {
			return nil, capability.Decline("it found no valid answer to this input: %v", err)
		}
		return out, nil
	}
}
