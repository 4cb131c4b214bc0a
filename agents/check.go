package agents

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"souk/agents/internal/news"
	"souk/agents/internal/price"
	"souk/agents/internal/source"
	"souk/agents/internal/wikipedia"
	"souk/internal/platform/safehttp"
)

// SourceCheck is the result of trying one outside source.
type SourceCheck struct {
	Name string
	// Err is nil if the source gave a usable answer.
	Err error
	// Off says that the settings rule the source out (offline, no key, or no resale), so Err is no fault.
	Off bool
	// Fix says what to do about Err.
	Fix string
}

// CheckSources makes one real request to each source, all at once.
func CheckSources(ctx context.Context, cfg Config) []SourceCheck {
	sources, err := cfg.sources()
	if err != nil {
		return []SourceCheck{{Name: "settings", Err: err, Fix: "correct the setting; a source is given as --source NAME=URL"}}
	}
	prices, search := price.Feed{Sources: sources}.Probe, news.Search{Sources: sources}.Probe
	probes := []struct {
		name string
		try  func(ctx context.Context, name string) error
	}{
		{source.Coinbase, prices}, {source.Kraken, prices}, {source.CoinGecko, prices}, {source.Frankfurter, prices},
		{source.HackerNews, search}, {source.GDELT, search}, {source.NewsAPI, search},
		{source.RSS, func(ctx context.Context, _ string) error { return news.NewFeeds(sources).Probe(ctx) }},
		{source.Wikipedia, func(ctx context.Context, name string) error {
			_, err := wikipedia.Find(ctx, sources.Get(name), "Stellar", 1)
			return err
		}},
	}
	checks := make([]SourceCheck, len(probes))
	var group sync.WaitGroup
	for i, probe := range probes {
		group.Go(func() { checks[i] = diagnose(probe.name, probe.try(ctx, probe.name)) })
	}
	group.Wait()
	return checks
}

func diagnose(name string, err error) SourceCheck {
	check := SourceCheck{Name: name, Err: err}
	switch {
	case err == nil:
	case errors.Is(err, safehttp.ErrOffline):
		check.Off, check.Fix = true, "run without --offline to use it"
	case errors.Is(err, source.ErrOff):
		check.Off, check.Fix = true, "it is optional; docs/reference/workers.md says how to turn it on"
	case errors.Is(err, source.ErrThrottled):
		check.Fix = "wait a minute and try again"
	case errors.Is(err, source.ErrSpent):
		check.Fix = "wait until the key's allowance is renewed, or use another plan"
	case errors.Is(err, source.ErrRefused):
		check.Fix = "check its API key if it has one, and give a contact for the User-Agent"
	case errors.Is(err, source.ErrUnreachable):
		check.Fix = "check the network, and HTTPS_PROXY if you need a proxy"
	default:
		check.Fix = fmt.Sprintf("try again later, or give another address with --source %s=URL", name)
	}
	return check
}
