package rules

import (
	"slices"
	"strconv"
	"strings"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

var (
	orderVerbs = []string{"buy|order|purchase|hire|book|procure|restock|supply", "get me|us", "i|we need|want", "i|we would like"}
	measures   = lex.Words("unit units x of more some bag bags sack sacks box boxes crate crates loaf loaves piece pieces batch batches")
)

type order struct {
	Quantity int64 `json:"quantity"`
}

func isCity(role plan.Role) bool {
	return strings.HasPrefix(role.Capability, plan.SupplyPrefix) || strings.HasPrefix(role.Capability, plan.ServicePrefix)
}

// readOrder buys the city's goods and services: "buy 10 flour and 2 eggs".
func readOrder(d *draft, clause lex.Tokens) bool {
	start, end, ok := clause.Find(orderVerbs...)
	if !ok || len(strangers(clause[:start])) > 0 || clause[:start].Has("how|what|should|did") {
		return false
	}
	var unknown lex.Tokens
	ordered := false
	for items := clause[end:]; len(items) > 0; {
		item := items.Until(joints)
		items = items[len(item):].TrimLeft(joints)
		if d.orderItem(item) {
			ordered = true
		} else if len(strangers(item)) > 0 {
			unknown = append(unknown, item...)
		}
	}
	if ordered && len(unknown) > 0 {
		d.unread = append(d.unread, unknown)
	}
	return ordered
}

func (d *draft) orderItem(item lex.Tokens) bool {
	var best plan.Role
	var matched []string
	for _, role := range d.request.Roles {
		if _, product, _ := strings.Cut(role.Capability, "_"); isCity(role) {
			if name := stemsOf(product); len(name) > len(matched) && containsAll(stems(item), name) {
				best, matched = role, name
			}
		}
	}
	others := slices.DeleteFunc(strangers(item, measures).Drop("buy|order|purchase|hire|service|services|city|supplier|firm"), func(t lex.Token) bool {
		return slices.Contains(matched, stem(t.Text))
	})
	numbers := item.Of(lex.Number)
	if len(matched) == 0 || len(others) > 0 || len(numbers) > 1 {
		return false
	}
	quantity := int64(1)
	if len(numbers) == 1 {
		var err error
		if quantity, err = strconv.ParseInt(numbers[0].Text, 10, 64); err != nil || quantity < 1 || item.Has("-|minus|negative #") {
			return d.ask("How many units of " + best.Capability + "? Give a whole number of at least 1.")
		}
	} else if strings.HasPrefix(best.Capability, plan.SupplyPrefix) {
		d.note("No quantity was given for " + best.Capability + ", so it is 1.")
	}
	d.add(best.Capability, order{quantity})
	return true
}
