package tabular

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
)

// fillRows gives each step its rows. A row that an earlier step has no job for gets none from those that need it.
func (r *reader) fillRows(steps []plan.Step, job func(step, row int) plan.Row) *doubt {
	count, d := r.keptCount()
	if d != nil {
		return d
	} else if count*len(steps) > plan.MaxJobs {
		return sureDoubtf(`That is %d jobs, and a query may have at most %d. Ask for some, as in "rows 1 to %d".`,
			count*len(steps), plan.MaxJobs, plan.MaxJobs/len(steps))
	}
	for s := range steps {
		each, why := &plan.Each{Rows: make([]plan.Row, len(r.Rows))}, ""
		for i := range each.Rows {
			row := plan.Row{Skipped: plan.NotAsked}
			if r.kept[i] {
				row = job(s, i)
			}
			for _, earlier := range steps[:s] {
				if slices.Contains(steps[s].Needs, earlier.ID) && earlier.Each.Rows[i].Input == nil {
					row = earlier.Each.Rows[i]
				}
			}
			if each.Rows[i] = row; row.Input != nil {
				units, _ := capability.Units(steps[s].Capability, row.Input) // The role has checked it.
				each.Jobs, each.Units = each.Jobs+1, each.Units+min(units, maxUnits)
			} else if r.kept[i] && why == "" {
				why = fmt.Sprintf("in row %d, %s", i+1, cmp.Or(row.Skipped, row.Unfit))
			}
		}
		if steps[s].Each = each; each.Jobs == 0 {
			return sureDoubtf("No row makes a job for %s: %s.", steps[s].Capability, why)
		}
	}
	return nil
}

// maxUnits keeps a sum of quantities from overflowing. No budget pays for so many.
const maxUnits = math.MaxInt64 / plan.MaxJobs
