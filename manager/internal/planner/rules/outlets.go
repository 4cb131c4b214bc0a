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
		ars technica, engadget, hacker news, hackernews, coindesk, cointelegraph, decrypt, buzzfeed, google news, yahoo news,
		global voices`, ",")
	// everydayOutlets are also common words, and outletSections are the words after which they are still names.
	everydayOutlets = lex.Words("fox sky independent wired verge decrypt ap abc")
	outletSections  = lex.Words("sport sports football business finance politics tech science health entertainment")
	// outletEndings end the names of outlets that the list lacks.
	outletEndings = lex.Words("times post journal herald tribune gazette chronicle observer express mirror star sun press magazine com org net uk")
)

// findOutlet finds a known outlet anywhere, or any name that ends like a paper's name or a domain after "from".
func findOutlet(clause lex.Tokens) (start, end int, ok bool) {
	for start = range clause {
		for _, outlet := range outlets {
			if end, ok = clause.Match(start, strings.TrimSpace(outlet)); ok && !isOutletInTopic(clause, start, end) {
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

// isOutletInTopic says whether the name from start to end is what the news is about, or the start of that: "news about the
// BBC", "Google news", "news on BBC funding", "fox hunting news".
func isOutletInTopic(clause lex.Tokens, start, end int) bool {
	before, next := clause[max(start-2, 0):start], clause.At(end)
	goesOn := next.Kind == lex.Word && !next.In(newsWords, worldWords, outletSections) && !clause[end-1].Is("news") || next.Is("of")
	switch {
	case before.Has("about|regarding"):
		return true
	case before.Has("from|in|to|does|via"):
		return false
	}
	return clause[start].Is("google", "yahoo") || goesOn && (before.Has("on") || clause[start].In(everydayOutlets))
}
