package capability

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The city's firms sell in buckets that are named by a prefix and their product.
const (
	SupplyPrefix  = "supply_"
	ServicePrefix = "service_"

	SupplierRole = "CitySupplier"
	ServiceRole  = "CityService"
)

// The city as a source has buckets of its own, so that its workers are never hired for the world outside it.
const (
	CityPrice    = "city_price"
	CityNews     = "city_news"
	CityResearch = "city_research"
)

var citySources = []Spec{
	define[CityPriceInput, PriceOutput](CityPrice, "CityPrices", "what a product or a service costs in the simulated city",
		`{"product":"bread"}`),
	define[CityNewsInput, NewsOutput](CityNews, "CityNews", "what has lately happened in the simulated city",
		`{"topic":"flour"}`),
	define[CityResearchInput, ResearchOutput](CityResearch, "CityResearch", "a report on a product of the simulated city, or on its economy",
		`{"topic":"flour"}`),
}

// CityOrder describes the input of every supply_ and service_ bucket.
var CityOrder = Spec{InputSchema: schemaOf[OrderInput](), Example: []byte(`{"quantity":1}`)}

// IsCityTrade says whether a capability is one in which the city's firms sell.
func IsCityTrade(name string) bool {
	return strings.HasPrefix(name, SupplyPrefix) || strings.HasPrefix(name, ServicePrefix)
}

// IsCity says whether a capability's work is done in the city: by its firms, or from its records.
func IsCity(name string) bool {
	return IsCityTrade(name) || slices.ContainsFunc(citySources, func(spec Spec) bool { return spec.Name == name })
}

// CityListing is the names in the description of a firm's row, which is how a buyer learns them.
type CityListing struct {
	// Product is "" if the bucket's name spells it.
	Product, Firm string
}

var cityListing = regexp.MustCompile(`(?: as "([^"]*)")?, by "([^"]*)"$`)

// Describe gives the description. How is such as "Sold by the unit".
func (l CityListing) Describe(how string) string {
	quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, "'") + `"` }
	text := how + " in the simulated city"
	if l.Product != "" {
		text += " as " + quote(l.Product)
	}
	return text + ", by " + quote(l.Firm)
}

// ParseCityListing undoes Describe.
func ParseCityListing(description string) (CityListing, bool) {
	found := cityListing.FindStringSubmatch(description)
	if found == nil {
		return CityListing{}, false
	}
	return CityListing{Product: found[1], Firm: found[2]}, true
}

// ProductOf is what the firms in a bucket sell, in words.
func ProductOf(name string) string {
	_, product, _ := strings.Cut(name, "_")
	return strings.ReplaceAll(product, "_", " ")
}

// OrderInput buys from one of the city's firms.
type OrderInput struct {
	Quantity int64 `json:"quantity,omitempty" jsonschema:"how many units, each at the listed price; 1 unless given"`
}

// CityPriceInput asks what something costs in the city.
type CityPriceInput struct {
	Product string `json:"product" jsonschema:"a product or a service of the city"`
}

// Check implements Checked.
func (in CityPriceInput) Check() error {
	return needText("product", in.Product, MaxTopicBytes)
}

// CityNewsInput asks for the city's latest events.
type CityNewsInput struct {
	Topic string `json:"topic,omitempty" jsonschema:"a product, a firm or a character; any unless given"`
	Limit int    `json:"limit,omitempty" jsonschema:"the most items to give"`
}

// Check implements Checked.
func (in CityNewsInput) Check() error {
	return cmp.Or(limitText("topic", in.Topic, MaxTopicBytes), limitCount("limit", in.Limit, MaxNewsItems))
}

// CityResearchInput asks for a report from the city's records.
type CityResearchInput struct {
	Topic string `json:"topic,omitempty" jsonschema:"a product, a service or a firm; the whole economy unless given"`
}

// Check implements Checked.
func (in CityResearchInput) Check() error {
	return limitText("topic", in.Topic, MaxTopicBytes)
}

// WorkerPath is where a node serves a worker.
func WorkerPath(name, agentID string) string {
	return fmt.Sprintf("/agents/%s/%s", name, agentID)
}

// IsCityTradePath says whether a request's path is that of one of the city's firms.
func IsCityTradePath(path string) bool {
	rest, ok := strings.CutPrefix(path, "/agents/")
	return ok && IsCityTrade(rest)
}
