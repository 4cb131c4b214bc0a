package quantity

import (
	"strings"
	"testing"
	"time"

	"souk/manager/internal/planner/lex"
)

// now is a Wednesday.
var now = time.Date(2026, 6, 17, 15, 0, 0, 0, time.UTC)

func TestDates(t *testing.T) {
	for line := range strings.Lines(`price on 1 January 2024 => on 1 January 2024: 2024-01-01 2024-01-02
		on the 3rd of Sept => on the 3rd of Sept: 2025-09-03 2025-09-04
		March 3, 2024 => March 3, 2024: 2024-03-03 2024-03-04
		news yesterday => yesterday: 2026-06-16 2026-06-17
		in the last 24 hours => in the last 24 hours: 2026-06-16T15 2026-06-17T15
		this week => this week: 2026-06-15 2026-06-22
		last month => last month: 2026-05-01 2026-06-01
		over the past month => over the past month: 2026-05-17T15 2026-06-17T15
		since Monday => since Monday: 2026-06-15 2026-06-17T15
		in March => in March: 2026-03-01 2026-04-01
		in 2024 => in 2024: 2024-01-01 2025-01-01
		3 days ago => 3 days ago: 2026-06-14 2026-06-15
		from 1 March to 5 April 2024 => from 1 March to 5 April 2024: 2024-03-01 2024-04-06
		tomorrow => tomorrow: 2026-06-18 2026-06-19 future
		10/03/2026 => 10/03/2026: 2026-03-10 2026-03-11 ambiguous
		on 25/12/99 => on 25/12/99: 1999-12-25 1999-12-26
		25.12.2024 => 25.12.2024: 2024-12-25 2024-12-26
		2026-01-15 => 2026-01-15: 2026-01-15 2026-01-16
		you may march 100/5/2 or 3/4 in 2000 dollars =>`) {
		request, want, _ := strings.Cut(strings.TrimSpace(line), " =>")
		tokens, got := lex.Scan(request), ""
		for _, p := range Dates(tokens, now) {
			got += " " + tokens[p.From:p.To].Raw() + ":"
			for _, at := range []time.Time{p.Start, p.End} {
				got += " " + strings.TrimSuffix(at.Format("2006-01-02T15"), "T00")
			}
			if p.Future {
				got += " future"
			}
			if p.Ambiguous {
				got += " ambiguous"
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", request, got, want)
		}
	}
}
