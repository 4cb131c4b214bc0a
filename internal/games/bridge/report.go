package bridge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"souk/internal/games/city"
	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
)

// maxReported bounds each list in a report.
const maxReported = 12

func (s survey) report(in capability.CityResearchInput) (capability.ResearchOutput, error) {
	var sections []string
	if id, known := s.subject(in.Topic); known {
		sections = s.productReport(id)
	} else if in.Topic == "" {
		sections = s.economyReport()
	} else {
		return capability.ResearchOutput{}, capability.Decline("the city has no product, service or firm called %s", quoted(in.Topic))
	}
	return capability.ResearchOutput{
		Report:  strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n\n"),
		Sources: []capability.Source{{Title: "The city's own records", URL: s.logURL}}, Hires: []session.Hire{},
	}, nil
}

// subject is the product that a topic names, or that the firm of that name sells.
func (s survey) subject(topic string) (string, bool) {
	if id, known := s.find(topic); known {
		return id, true
	}
	at := slices.IndexFunc(s.Businesses, func(b city.BusinessView) bool { return b.Product != "" && strings.EqualFold(b.Name, topic) })
	if at < 0 {
		return "", false
	}
	return s.Businesses[at].Product, true
}

func (s survey) productReport(id string) []string {
	var sellers, makers, users, trade []string
	for _, seller := range s.sellers(id) {
		sellers = append(sellers, fmt.Sprintf("%s: %s (%s USDC), %s", seller.name, plaintext.Count(seller.price, "coin"), inUSDC(seller.price), seller.stock))
	}
	var sold int64
	for _, b := range s.Businesses {
		if b.Product == id {
			sold += b.UnitsSold
		}
		switch plan := b.ProductionPlan; {
		case b.Product == id && b.Kind == city.KindFarm:
			makers = append(makers, quoted(b.Name)+" grows it")
		case plan == nil:
		case plan.OutputProduct == id:
			makers = append(makers, fmt.Sprintf("%s makes %d from %s", quoted(b.Name), plan.OutputQuantity, s.ingredients(plan)))
		case slices.ContainsFunc(plan.Consumes(), func(input city.Input) bool { return input.Product == id }):
			users = append(users, fmt.Sprintf("%s, for %s", quoted(b.Name), s.names.Of(plan.OutputProduct)))
		}
	}
	if sold > 0 {
		trade = append(trade, fmt.Sprintf("Its present sellers have sold %d in all.", sold))
	}
	if at := slices.IndexFunc(s.Demand, func(d city.Demand) bool { return d.Product == id }); at >= 0 {
		trade = append(trade, fmt.Sprintf("Residents would buy %d a day at today's prices.", s.Demand[at].UnitsPerDay))
	}
	if len(sellers) == 0 {
		trade = append(trade, "No one sells it now.")
	}
	name := s.names.Of(id)
	first, size := utf8.DecodeRuneInString(name)
	return []string{
		fmt.Sprintf("%s in the city, on its day %d [1]", string(unicode.ToUpper(first))+name[size:], s.Day), strings.Join(trade, " "),
		section("Sellers", sellers), section("Made by", makers), section("Needed by", users), s.lately(name),
	}
}

func (s survey) ingredients(plan *city.ProductionPlan) string {
	var parts []string
	for _, input := range plan.Consumes() {
		parts = append(parts, fmt.Sprintf("%d %s", input.Quantity, s.names.Of(input.Product)))
	}
	return strings.Join(parts, " and ")
}

func (s survey) economyReport() []string {
	traded := map[string]bool{}
	for _, b := range s.Businesses {
		traded[b.Product] = b.Product != ""
	}
	var prices, wanted []string
	for _, id := range slices.Sorted(maps.Keys(traded)) {
		if sellers := s.sellers(id); traded[id] && len(sellers) > 0 {
			best := sellers[0]
			prices = append(prices, fmt.Sprintf("%s: %s at %s, %s", s.names.Of(id), plaintext.Count(best.price, "coin"), best.name, best.stock))
		}
	}
	for _, gap := range s.ProductionOpportunities {
		wanted = append(wanted, s.names.Of(gap.Product))
	}
	return []string{
		fmt.Sprintf("The city's economy, on its day %d [1]", s.Day),
		fmt.Sprintf("Characters: %d. Businesses: %d. A coin is %s USDC.", len(s.Agents), len(s.Businesses), inUSDC(1)),
		section("Best prices", prices), section("Needed, and supplied by no one", wanted), s.lately(""),
	}
}

func (s survey) lately(topic string) string {
	const events = 4
	var lines []string
	for _, event := range s.latest(topic, events) {
		lines = append(lines, fmt.Sprintf("Day %d: %s", s.dayOf(event.At), event.Text))
	}
	return section("Lately", lines)
}

// section is "" if it has no lines.
func section(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	if more := len(lines) - maxReported; more > 0 {
		lines = append(lines[:maxReported], fmt.Sprintf("and %d more", more))
	}
	return title + ":\n- " + strings.Join(lines, "\n- ")
}
