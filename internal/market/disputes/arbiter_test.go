package disputes

import (
	"testing"
	"time"
)

func TestASellerIsGoneOnlyAfterAWholeGraceOfMisses(t *testing.T) {
	var memory arbitration
	first := time.Unix(1_800_000_000, 0)
	for since := time.Duration(0); since <= sellersGrace; since += 3 * time.Second {
		if gone := memory.miss(first.Add(since), 72*time.Hour); gone != (since == sellersGrace) {
			t.Fatalf("%s after the first miss, gone is %t", since, gone)
		}
	}
}
