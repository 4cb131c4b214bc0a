package exam_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
	"souk/internal/model/capability"
)

const storm = "Storm closes schools along the coast"

// web stands in for every site, with no connection made.
type web struct{}

func (web) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	filler := strings.Repeat("<p>Parliament debated farming subsidies yesterday, ministers confirmed.</p>", 20)
	switch r.URL.Path {
	case "/storm":
		fmt.Fprintf(w, "<title>Storm closes schools along coast &amp; inland - News</title>%s", filler)
	case "/other":
		fmt.Fprintf(w, "<script>%q</script>%s", storm, filler)
	case "/consent":
		fmt.Fprint(w, "<p>Please turn on JavaScript.</p>")
	case "/closed":
		w.WriteHeader(http.StatusForbidden)
	case "/short":
		http.Redirect(w, r, "https://www.bbc.com/storm", http.StatusFound)
	case "/away":
		http.Redirect(w, r, "https://liar.example/storm", http.StatusFound)
	case "/down":
		return nil, errors.New("no route")
	default:
		http.NotFound(w, r)
	}
	response := w.Result()
	response.Request = r
	return response, nil
}

func TestHeadlinesAreFollowedToTheirOutlets(t *testing.T) {
	const passed, wrong, unconfirmed = policy.Passed, policy.Wrong, policy.Unconfirmed
	const good = "BBC News=www.bbc.co.uk/storm;"
	e, _ := exam.For(capability.News)
	for items, want := range map[string]struct{ trial, dispute policy.Verdict }{
		"BBC News=www.bbc.co.uk/storm":             {passed, passed},
		"BBC=links.example/short":                  {passed, passed},
		"Coast Daily=coast.example/storm":          {passed, passed},
		"Hacker News (a.example)=a.example/storm":  {passed, passed},
		"BBC News=www.bbc.co.uk/invented":          {wrong, wrong},
		"BBC News=www.bbc.co.uk/other":             {wrong, wrong},
		"=www.bbc.co.uk/invented":                  {wrong, wrong},
		"Coast Daily=coast.example/invented":       {wrong, unconfirmed},
		"BBC News=liar.example/storm":              {unconfirmed, unconfirmed},
		"BBC World=bbc.com.liar.example/storm":     {unconfirmed, unconfirmed},
		"www.reuters.com=liar.example/storm":       {unconfirmed, unconfirmed},
		"BBC News=www.bbc.com/away":                {unconfirmed, unconfirmed},
		"BBC News=www.bbc.com/consent":             {unconfirmed, unconfirmed},
		"BBC News=www.bbc.com/closed":              {unconfirmed, unconfirmed},
		"BBC News=www.bbc.com/down":                {unconfirmed, unconfirmed},
		good + good + "NYT=nytimes.com/closed":     {passed, passed},
		good + good + "Blog=blog.example/invented": {passed, passed},
		good + good + "BBC=www.bbc.com/invented":   {unconfirmed, unconfirmed},
		good + good + "BBC=liar.example/down":      {unconfirmed, unconfirmed},
	} {
		var out capability.NewsOutput
		for item := range strings.SplitSeq(items, ";") {
			source, link, _ := strings.Cut(item, "=")
			out.Items = append(out.Items, capability.NewsItem{Title: storm, Source: source, URL: "https://" + link})
		}
		evidence := exam.Evidence{Answer: encode(out), Web: &http.Client{Transport: web{}}}
		if trial, dispute := e.Mark(t.Context(), evidence), e.Review(t.Context(), evidence); trial.Verdict != want.trial || dispute.Verdict != want.dispute {
			t.Errorf("%s: %v in a trial, and %v in a dispute", items, trial, dispute)
		}
		if evidence.Age = 48 * time.Hour; e.Review(t.Context(), evidence).Verdict == wrong {
			t.Errorf("%s: a link that is dead two days later counts", items)
		}
	}
}
