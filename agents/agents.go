// Package agents holds souk's built-in workers: two for each standard capability, which differ in method and price.
package agents

import (
	"context"
	"net/http"
	"time"

	"souk/agents/internal/calc"
	"souk/agents/internal/sentiment"
	"souk/agents/internal/summarize"
	"souk/internal/capability"
	"souk/internal/worker"
)

// Config is what the workers need from the node that hosts them.
type Config struct {
	// HTTP reaches the outside sources.
	HTTP *http.Client
	// Sources gives other addresses for sources, by name.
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
func Builtin(cfg Config) ([]worker.Worker, error) {
	return []worker.Worker{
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
	}, nil
}

func define[In capability.Checked, Out any](id, name string, priceMicro int64, do func(context.Context, In) (Out, error), description string) worker.Worker {
	return worker.Worker{
		ID: id, Capability: name, Description: description, PriceMicro: priceMicro, Timeout: jobTimeout,
		Run: func(ctx context.Context, job worker.Job) (any, error) {
			in, err := capability.Decode[In](job.Input)
			if err != nil {
				return nil, worker.Decline("%v", err)
			}
			return do(ctx, in)
		},
	}
}
