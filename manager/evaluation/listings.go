package evaluation

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner"
)

// ListingScores is the result of Listings. It prints as a table.
type ListingScores []ListingScore

// ListingScore is how the rule planner did in a market of the standard roles and many listings.
type ListingScore struct {
	Listings int `json:"listings"`
	// WithExamples says whether the listings gave their example requests.
	WithExamples bool `json:"withExamples"`
	Requests     int  `json:"requests"`
	// Right counts the requests that hired their own listing and no other role, and Wrong all others that hired.
	Right int `json:"right"`
	Wrong int `json:"wrong"`
	// Standard counts the wrong ones that hired standard roles alone, as a request meant for a currency converter does.
	Standard int `json:"standard"`
	// Suggested counts the declined requests whose listing was among the suggestions.
	Suggested int `json:"suggested"`
}

type listingRow struct {
	Capability  string   `json:"capability"`
	Description string   `json:"description"`
	Examples    []string `json:"examples"`
	Requests    []string `json:"requests"`
}

func (row listingRow) missing() string {
	if row.Capability == "" || len(row.Requests) == 0 {
		return `"capability" and "requests"`
	}
	return ""
}

// Listings scores the rule planner on listings.jsonl in dataDir, if that is there. It hires nobody.
func Listings(ctx context.Context, dataDir string) (ListingScores, error) {
	rows, err := readRows[listingRow](os.DirFS(dataDir), "listings.jsonl")
	if errors.Is(err, fs.ErrNotExist) {
		return ListingScores{}, nil
	} else if err != nil {
		return nil, err
	}
	return ListingScores{scoreListings(ctx, rows, false), scoreListings(ctx, rows, true)}, ctx.Err()
}

// String implements fmt.Stringer.
func (scores ListingScores) String() string {
	lines := []string{"listings\twrong among hires\tof those, standard roles\thired rightly\thired rightly or suggested"}
	for _, s := range scores {
		examples := "no"
		if s.WithExamples {
			examples = "with"
		}
		lines = append(lines, fmt.Sprintf("%d, %s examples\t%s\t%d\t%s\t%s", s.Listings, examples,
			share(s.Wrong, s.Right+s.Wrong), s.Standard, share(s.Right, s.Requests), share(s.Right+s.Suggested, s.Requests)))
	}
	return aligned(lines)
}

// marketOf lists the standard roles and the rows.
func marketOf(rows []listingRow, withExamples bool) []plan.Role {
	var roles []plan.Role
	for _, spec := range capability.Standard() {
		roles = append(roles, plan.Role{Capability: spec.Name, Name: spec.Role, Description: spec.Description})
	}
	for _, row := range rows {
		role := plan.Role{Capability: row.Capability, Description: row.Description}
		if withExamples {
			role.Examples = row.Examples
		}
		roles = append(roles, role)
	}
	return roles
}

func isListed(step plan.Step) bool {
	_, standard := capability.Lookup(step.Capability)
	return !standard
}

func scoreListings(ctx context.Context, rows []listingRow, withExamples bool) ListingScore {
	score, roles := ListingScore{Listings: len(rows), WithExamples: withExamples}, marketOf(rows, withExamples)
	for _, row := range rows {
		for _, query := range row.Requests {
			score.Requests++
			planned := planner.Plan(ctx, nil, plan.Request{Query: query, Roles: roles})
			switch {
			case slices.ContainsFunc(planned.Steps, func(s plan.Step) bool { return s.Capability != row.Capability }):
				if score.Wrong++; !slices.ContainsFunc(planned.Steps, isListed) {
					score.Standard++
				}
			case len(planned.Steps) > 0:
				score.Right++
			case slices.ContainsFunc(planned.Suggestions, func(s plan.Suggestion) bool { return s.Capability == row.Capability }):
				score.Suggested++
			}
		}
	}
	return score
}
