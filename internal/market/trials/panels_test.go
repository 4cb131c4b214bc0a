package trials

import (
	"strings"
	"testing"

	"souk/internal/market/trials/policy"
	"souk/internal/model/capability"
	"souk/internal/testkit/expect"
)

// Were mth_exact to decline its spot check, it would stay untried, and newcomers would get users' jobs meanwhile.
func TestOnlyStrangersGetSpotChecksThatMayBeDeclined(t *testing.T) {
	for _, own := range []bool{true, false} {
		call, roots := policy.Call{Entrant: &policy.Entrant{Own: own}, Cause: policy.ForSpotCheck}, 0
		for range 1000 { // One in 18 of a stranger's has a root.
			roots += strings.Count(new(Runner).panels(capability.Math, policy.Field{}, call)[0].question.Input, "sqrt")
		}
		expect.Equal(t, "asked for no root", roots == 0, own)
	}
}
