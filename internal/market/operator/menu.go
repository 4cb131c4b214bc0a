package operator

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"souk/internal/chain/registry"
	"souk/internal/market/gateway"
	"souk/internal/market/gateway/upstream"
	"souk/internal/market/schemas"
	"souk/internal/model/money"
)

const (
	// maxItems bounds one seller's listings, each of which costs a transaction and its rent.
	maxItems = 200
	// maxNameLen leaves most of an id to the capability.
	maxNameLen = 20
)

// MenuConfig is what an operator says of a service's operations, each by its own name or its capability's.
type MenuConfig struct {
	// Name defaults to the service's title.
	Name, Payee string
	// Price is for the operations that Prices leaves out. If it is zero, those are not sold.
	Price  money.Amount
	Prices map[string]money.Amount
	// Include and Only name operations to sell even if they change things. With Only, no other is sold.
	Include, Only []string
	// ExampleRequests may begin with an operation's name and a colon.
	ExampleRequests []string
	// WasListed tells, by its id, an operation that has gone from a name that is misspelt.
	WasListed func(id string) bool
}

// Menu is what `souk sell` lists of a service, and what it leaves out.
type Menu struct {
	Name     string    `json:"name"`
	Payee    string    `json:"payee,omitempty"`
	Listings []*Item   `json:"listings"`
	Skipped  []Skipped `json:"skipped,omitempty"`
	Notes    []string  `json:"notes,omitempty"`
}

// Item is an operation that is for sale.
type Item struct {
	ID              string          `json:"id"`
	Capability      string          `json:"capability"`
	Description     string          `json:"description"`
	Price           money.Amount    `json:"price"`
	Endpoint        string          `json:"endpoint,omitempty"`
	InputSchema     json.RawMessage `json:"inputSchema"`
	Example         json.RawMessage `json:"example"`
	ExampleRequests []string        `json:"exampleRequests,omitempty"`

	operation upstream.Operation
}

// Skipped is an operation that is not.
type Skipped struct {
	Operation string `json:"operation"`
	Reason    string `json:"reason"`
}

// NewMenu chooses, names and prices the operations to sell.
func NewMenu(offering upstream.Offering, cfg MenuConfig) (Menu, error) {
	menu := Menu{Name: cmp.Or(cfg.Name, nameOf(offering.Title)), Payee: cfg.Payee}
	if err := CheckID(menu.Name); err != nil || len(menu.Name) > maxNameLen {
		return menu, fmt.Errorf("--name has up to %d lowercase letters, digits and _, and starts with a letter", maxNameLen)
	}
	isKnown := func(name string) bool {
		return slices.ContainsFunc(offering.Operations, func(op upstream.Operation) bool { return menu.isCalled(op, name) }) ||
			cfg.WasListed(menu.idOf(upstream.SnakeCase(name)))
	}
	for _, name := range slices.Concat(cfg.Include, cfg.Only) {
		if !isKnown(name) {
			return menu, fmt.Errorf("the service has no operation %.60q; --dry-run alone shows those that it has", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Prices)) {
		if !isKnown(name) { // It may be misspelt, and its operation sold too cheaply.
			return menu, fmt.Errorf("--prices names %.60q, and the service has no such operation; correct or remove that line", name)
		}
	}
	for _, op := range offering.Operations {
		if err := menu.add(op, cfg); err != nil {
			return menu, err
		}
	}
	if len(menu.Listings) == 0 {
		return menu, menu.nothingToSell()
	} else if len(menu.Listings) > maxItems {
		return menu, fmt.Errorf("the service has %d operations, and at most %d are sold; choose them with --only", len(menu.Listings), maxItems)
	}
	if offering.SharedInput && len(menu.Skipped) > 0 {
		menu.Notes = append(menu.Notes, "An agent reads each request itself, so a buyer of one skill can ask it for those that are not sold.")
	}
	for _, request := range cfg.ExampleRequests {
		if err := menu.addExample(request); err != nil {
			return menu, fmt.Errorf("--example-request: %w", err)
		}
	}
	return menu, nil
}

func (m *Menu) add(op upstream.Operation, cfg MenuConfig) error {
	isThis := func(name string) bool { return m.isCalled(op, name) }
	item := &Item{
		Capability: m.capabilityOf(op), Description: clip(op.Description, registry.MaxDescriptionLen, " "), Price: cfg.Price, operation: op,
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Prices)) {
		if isThis(name) {
			item.Price = cfg.Prices[name]
		}
	}
	isNamed := slices.ContainsFunc(slices.Concat(cfg.Include, cfg.Only), isThis)
	var reason string
	switch {
	case len(cfg.Only) > 0 && !isNamed:
		reason = "--only does not name it"
	case op.Unusable != nil && isNamed:
		return fmt.Errorf("%s cannot be sold: %w", item.Capability, op.Unusable)
	case op.Unusable != nil:
		reason = op.Unusable.Error()
	case op.Risk != "" && !isNamed:
		reason = fmt.Sprintf("%s; to sell it: --include %s", op.Risk, item.Capability)
	case item.Price == 0 && cfg.Prices != nil:
		reason = "it has no price"
	case slices.ContainsFunc(m.Listings, func(other *Item) bool { return other.Capability == item.Capability }):
		reason = fmt.Sprintf("%.80q has the same name as another operation", op.OwnName)
	}
	if reason != "" {
		m.Skipped = append(m.Skipped, Skipped{Operation: item.Capability, Reason: reason})
		return nil
	}
	item.ID = m.idOf(item.Capability)
	item.InputSchema, item.Example = op.Schema.JSON, op.Example
	for _, request := range op.ExampleRequests {
		if schemas.CheckExamples(append(item.ExampleRequests, request)) == nil {
			item.ExampleRequests = append(item.ExampleRequests, request)
		}
	}
	m.Listings = append(m.Listings, item)
	if _, err := item.Price.ToMicro(); err != nil {
		return fmt.Errorf("the price of %s: %w", item.Capability, err)
	}
	return nil
}

func (m *Menu) nothingToSell() error {
	lines := []string{"the service has nothing to sell"}
	for _, skipped := range m.Skipped {
		lines = append(lines, fmt.Sprintf("  %s: %s", skipped.Operation, skipped.Reason))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// addExample gives a request to the item that it names, or else to the one with which it shares the most words.
func (m *Menu) addExample(request string) error {
	name, rest, _ := strings.Cut(request, ":")
	for _, skipped := range m.Skipped {
		if rest != "" && skipped.Operation == upstream.SnakeCase(name) {
			return fmt.Errorf("%s is not sold: %s", skipped.Operation, skipped.Reason)
		}
	}
	best := slices.DeleteFunc(slices.Clone(m.Listings), func(item *Item) bool { return !m.isCalled(item.operation, name) })
	if len(best) == 1 && rest != "" {
		request = strings.TrimSpace(rest)
	} else {
		best = m.closestTo(request)
	}
	if len(best) != 1 {
		return fmt.Errorf("say which operation %.60q is for, as in '%s: …'", request, best[0].Capability)
	}
	item := best[0]
	item.ExampleRequests = append([]string{request}, item.ExampleRequests[:min(len(item.ExampleRequests), schemas.MaxExamples-1)]...)
	return schemas.CheckExamples(item.ExampleRequests)
}

func (m *Menu) closestTo(request string) (best []*Item) {
	const shortestWord = 4
	most := 0
	for _, item := range m.Listings {
		own, shared := strings.Split(upstream.SnakeCase(item.Capability+" "+item.Description), "_"), 0
		for word := range strings.SplitSeq(upstream.SnakeCase(request), "_") {
			if len(word) >= shortestWord && slices.Contains(own, word) {
				shared++
			}
		}
		if shared > most {
			best, most = nil, shared
		}
		if shared == most {
			best = append(best, item)
		}
	}
	return best
}

// Listing is the item's row in the registry.
func (i *Item) Listing(payee string) registry.Listing {
	micro, _ := i.Price.ToMicro() // NewMenu has checked it.
	return registry.Listing{
		ID: i.ID, Capability: i.Capability, Role: DefaultRole(i.Capability), Description: i.Description, Endpoint: i.Endpoint,
		Payee: payee, PriceMicro: micro,
	}
}

// Sold is the item as a gateway sells it.
func (i *Item) Sold() gateway.Listing {
	return gateway.Listing{
		Agent: i.ID, Service: i.operation.Service, Schema: i.operation.Schema, Example: i.Example, ExampleRequests: i.ExampleRequests,
	}
}
