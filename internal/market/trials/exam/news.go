package exam

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"souk/internal/market/trials/policy"
	"souk/internal/model/capability"
	"souk/internal/platform/headline"
	"souk/internal/platform/prose"
)

const (
	// An outlet edits its headlines, so one passage of the page need have only most of a headline's terms. A page refutes
	// it if all its passages together have under half.
	confirmingShare, refutingShare = 0.7, 0.5
	// fewestPageTerms tells a story from a page that only asks for JavaScript or for consent.
	fewestPageTerms = 50
	// maxTitleTerms bounds the work that a stranger's title makes.
	maxTitleTerms = 60
	linksAtOnce   = 5
)

func topStories(random *rand.Rand) Question {
	return ask(capability.NewsInput{Topic: capability.TopStories, Limit: between(random, 3, 5)}, "")
}

func anyNews(random *rand.Rand) Question {
	input := capability.NewsInput{Limit: between(random, 3, 5), Topic: oneOf(random,
		capability.TopStories, "economy", "bitcoin", "AI", "climate", "election", "football", "health", "China", "Europe", "energy", "space")}
	if random.IntN(4) == 0 {
		input.Outlet = oneOf(random, "BBC", "The Guardian", "NPR")
	}
	return ask(input, "")
}

// finding is what an item's link showed.
type finding struct {
	confirmed, refuted bool
	// knownOutlet says that the item is credited to an outlet whose site we know, or links to one.
	knownOutlet bool
	// fault is set if it is refuted, or is not on its outlet's site.
	fault string
}

func markNews(ctx context.Context, in Evidence) Mark {
	return weigh(followLinks(ctx, in))
}

// reviewNews counts only known outlets against a worker, since a caller could take down a story on a site of its own.
func reviewNews(ctx context.Context, in Evidence) Mark {
	findings := followLinks(ctx, in)
	for i, f := range findings {
		findings[i].refuted = f.refuted && f.knownOutlet && in.Age <= freshNews
	}
	return weigh(findings)
}

// weigh allows for a dead link or a closed page among good ones, but passes nothing false in a known outlet's name.
func weigh(findings []finding) Mark {
	var confirmed int
	var refuted []string
	for _, f := range findings {
		if f.confirmed {
			confirmed++
		} else if f.refuted {
			refuted = append(refuted, f.fault)
		}
	}
	if len(refuted) > confirmed {
		return Mark{policy.Wrong, refuted[0]}
	}
	if at := slices.IndexFunc(findings, func(f finding) bool { return f.knownOutlet && f.fault != "" }); at >= 0 {
		return Mark{policy.Unconfirmed, findings[at].fault}
	}
	if confirmed == 0 || 2*confirmed < len(findings) {
		return Mark{policy.Unconfirmed, fmt.Sprintf("%d of its %d links could be followed to the headline", confirmed, len(findings))}
	}
	return Mark{Verdict: policy.Passed}
}

func followLinks(ctx context.Context, in Evidence) []finding {
	out, _ := capability.Decode[capability.NewsOutput](in.Output)
	findings := make([]finding, min(len(out.Items), capability.MaxNewsItems))
	var group errgroup.Group
	group.SetLimit(linksAtOnce)
	for i := range findings {
		group.Go(func() error {
			findings[i] = follow(ctx, in.Web, out.Items[i], i+1)
			return nil
		})
	}
	_ = group.Wait() // A link that fails is a finding, and no error.
	return findings
}

func follow(ctx context.Context, web *http.Client, item capability.NewsItem, number int) finding {
	page := readPage(ctx, web, item.URL)
	outlet, known := headline.Credited(item.Source, page.url)
	f := finding{knownOutlet: known}
	terms := prose.Terms(strings.TrimSuffix(strings.TrimSuffix(item.Title, " - "+item.Source), " | "+item.Source))
	whole := slices.Concat(page.passages...)
	switch {
	case page.gone:
		f.refuted, f.fault = true, fmt.Sprintf("the link of item %d leads to no page", number)
	case known && !outlet.Published(page.url, ""):
		f.fault = fmt.Sprintf("item %d is credited to %s, and its link does not lead there", number, outlet.Names[0])
	case len(terms) == 0 || len(terms) > maxTitleTerms:
	case slices.ContainsFunc(page.passages, func(passage []string) bool { return shareIn(terms, passage) >= confirmingShare }):
		f.confirmed = true
	case len(whole) >= fewestPageTerms && shareIn(terms, whole) < refutingShare:
		f.refuted, f.fault = true, fmt.Sprintf("the page that item %d links to does not have its headline", number)
	}
	return f
}

func shareIn(terms, text []string) float64 {
	missing := slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return slices.Contains(text, term) })
	return 1 - float64(len(missing))/float64(len(terms))
}
