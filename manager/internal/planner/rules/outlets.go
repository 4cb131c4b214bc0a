package rules

import (
	"strings"

	"souk/manager/internal/planner/lex"
)

var (
	outlets = strings.Split(`bbc, cnn, npr, reuters, bloomberg, cnbc, msnbc, nbc, cbs, abc, pbs, espn, fox, sky, ndtv, cbc, dw, nyt, nytimes,
		wsj, ft, ap, associated press, new york times, ny times, new york post, washington post, wall street journal,
		financial times, los angeles times, la times, times of india, usa today, guardian, telegraph, independent, daily mail,
		economist, al jazeera, aljazeera, huffington post, huffpost, politico, axios, forbes, techcrunch, verge, wired,
		ars technica, engadget, hacker news, hackernews, coindesk, cointelegraph, decrypt, buzzfeed, google news, yahoo news`, ",")
	// outletEndings end the names of outlets that the list lacks.
	outletEndings = lex.Words("times post journal herald tribune gazette chronicle observer express mirror star sun press magazine com org net uk")
)

// findOutlet finds a known outlet anywhere, or any name that ends like a paper's name or a domain after "from".
func findOutlet(clause lex.Tokens) (start, end int, ok bool) {
	for start = range clause {
		for _, outlet := range outlets {
			// A paper or its owner may be the topic too: "news about the BBC", "Google news".
			before := clause[max(start-2, 0):start]
			isTopic := before.Has("about|regarding") || clause[start].Is("google", "yahoo") && !before.Has("from|in|to|does|via")
			if end, ok = clause.Match(start, strings.TrimSpace(outlet)); ok && !isTopic {
				return start, end, true
			}
		}
	}
	if _, start, ok = clause.Find("from the?", "according to the?"); !ok {
		return 0, 0, false
	}
	end = start
	for clause.At(end).Kind == lex.Word && !clause[end].In(newsWords) || clause.At(end).Is(".") && clause.At(end+1).Gap == "" {
		end++
	}
	name := clause[start:end]
	return start, end, name.Last().In(outletEndings) && !name.Opens("uk")
}
