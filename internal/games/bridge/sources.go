package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"souk/internal/games/city"
	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
)

const (
	sourceName       = "the city"
	defaultNewsItems = 8
	maxNewsRunes     = 240
)

// sources are the workers that answer from the city's records. What players wrote appears in their outputs as short,
// quoted names, and in the city's own sentences.
func (b *Bridge) sources() []capability.Worker {
	return []capability.Worker{
		source(b, capability.CityPrice, 500, "Prices of goods and services, from the simulated city's own records", survey.price),
		source(b, capability.CityNews, 500, "Latest events, from the simulated city's own records", survey.news),
		source(b, capability.CityResearch, 2000, "Report on a product or the economy, from the simulated city's own records", survey.report),
	}
}

func source[In capability.Checked, Out any](b *Bridge, name string, priceMicro int64, description string, answer func(survey, In) (Out, error)) capability.Worker {
	return capability.Worker{
		ID: b.agentID(name, ""), Capability: name, Description: description, PriceMicro: priceMicro, Timeout: jobTimeout,
		Run: func(_ context.Context, job capability.Job) (any, error) {
			in, err := capability.Decode[In](job.Input)
			if err = cmp.Or(err, checkUnfiltered(job.Input)); err != nil {
				return nil, capability.Decline("%v", err)
			}
			b.cfg.Wake()
			s := survey{logURL: b.cfg.PublicURL + "/world/" + b.cfg.World.Name() + "/log"}
			b.cfg.World.View(func(state *city.State) { s.PublicView, s.names = state.Public(), state.Names() })
			return answer(s, in)
		},
	}
}

// checkUnfiltered refuses the fields that narrow a price or the news outside the city, which would else be ignored.
func checkUnfiltered(input []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(input, &fields); err != nil {
		return err
	}
	for _, name := range []string{"date", "since", "until", "exclude", "tone", "outlet"} {
		if !slices.Contains([]string{"", "null", `""`, "[]"}, string(fields[name])) {
			return fmt.Errorf("the city's records give only the present prices and the latest events, and take no %q", name)
		}
	}
	return nil
}

// survey is the city at one moment.
type survey struct {
	city.PublicView
	names  city.Names
	logURL string
}

// seller is somewhere that a product has a price.
type seller struct {
	name  string
	price city.Coins
	// stock is in words, and open says that something can be had now.
	stock string
	open  bool
}

// find gives the id of the product or service that a user named.
func (s survey) find(name string) (string, bool) {
	name = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), " service")
	forms := []string{name, strings.TrimSuffix(name, "s"), strings.TrimSuffix(name, "ies") + "y", name + "s"}
	for _, form := range forms {
		id := city.Slug(form)
		_, known := s.ProductRegistry[id]
		if id != "" && (known || slices.ContainsFunc(s.Businesses, func(b city.BusinessView) bool { return b.Product == id })) {
			return id, true
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.names)) {
		if slices.Contains(forms, strings.ToLower(s.names[id])) {
			return id, true
		}
	}
	return "", false
}

// sellers lists those of a product, the cheapest that is open first.
func (s survey) sellers(id string) []seller {
	var sellers []seller
	for _, b := range s.Businesses {
		if b.Product != id || b.Kind == city.KindFarm || b.Status != city.StatusOpen { // Farms sell through the Exchange.
			continue
		}
		next := seller{name: quoted(b.Name), price: b.Price, stock: fmt.Sprintf("%d in stock", b.Stock), open: b.Active && b.Stock > 0}
		if !b.Active {
			next.stock = "its owner is away"
		} else if b.Kind == city.KindService {
			next.stock, next.open = "taking jobs", true
		}
		sellers = append(sellers, next)
	}
	product := s.ProductRegistry[id]
	if product.MayorPrice > 0 {
		var stock int64
		for _, lot := range s.WholesaleAvailableProducts {
			if lot.Product == id {
				stock += lot.Available
			}
		}
		sellers = append(sellers, seller{"the Wholesale Exchange", product.MayorPrice, fmt.Sprintf("%d in stock", stock), stock > 0})
	}
	if product.WorldMarketPrice > 0 {
		sellers = append(sellers, seller{"the World Market", product.WorldMarketPrice, "always in stock", true})
	}
	slices.SortStableFunc(sellers, func(a, b seller) int {
		switch {
		case a.open == b.open:
			return cmp.Compare(a.price, b.price)
		case a.open:
			return -1
		}
		return 1
	})
	return sellers
}

type priceOutput struct {
	capability.PriceOutput
	Text string `json:"text"`
}

func (s survey) price(in capability.CityPriceInput) (priceOutput, error) {
	id, _ := s.find(in.Product)
	sellers := s.sellers(id)
	if id == "" || len(sellers) == 0 {
		return priceOutput{}, capability.Decline("no one in the city sells %s", quoted(in.Product))
	}
	best := sellers[0]
	text := fmt.Sprintf("In the city, %s costs %s (%s USDC) at %s (%s)", s.names.Of(id), plaintext.Count(best.price, "coin"), inUSDC(best.price), best.name, best.stock)
	if len(sellers) > 1 && best.open {
		text += fmt.Sprintf(", the best offer of %d sellers", len(sellers))
	}
	return priceOutput{
		PriceOutput: capability.PriceOutput{
			Symbol: id, Currency: "coins", Price: capability.Decimal(strconv.FormatInt(best.price, 10)), Source: sourceName,
			AsOf: time.Now().UTC().Format(time.RFC3339),
		},
		Text: fmt.Sprintf("%s.\nSource: %s, on its day %d.", text, sourceName, s.Day),
	}, nil
}

func (s survey) news(in capability.CityNewsInput) (capability.NewsOutput, error) {
	out := capability.NewsOutput{Via: "the city's own records"}
	for _, event := range s.latest(in.Topic, cmp.Or(in.Limit, defaultNewsItems)) {
		out.Items = append(out.Items, capability.NewsItem{
			Title: event.Text, URL: fmt.Sprint(s.logURL, "?from=", event.LogPosition),
			Source: sourceName, PublishedAt: fmt.Sprintf("day %d", s.dayOf(event.At)),
		})
	}
	switch {
	case len(out.Items) > 0:
		return out, nil
	case in.Topic == "":
		return out, capability.Decline("nothing has happened in the city yet")
	}
	return out, capability.Decline("the city has no recent news on %s", quoted(in.Topic))
}

// latest gives the newest events on a topic, or on any, with no sentence twice.
func (s survey) latest(topic string, limit int) []city.News {
	id, isProduct := s.find(topic)
	var events []city.News
	for _, event := range slices.Backward(s.RecentEvents) {
		event.Text = plaintext.Line(s.names.Spell(event).Text, maxNewsRunes)
		onTopic := isProduct && event.Product == id || strings.Contains(strings.ToLower(event.Text), strings.ToLower(topic))
		if onTopic && len(events) < limit && !slices.ContainsFunc(events, func(e city.News) bool { return e.Text == event.Text }) {
			events = append(events, event)
		}
	}
	return events
}

func (s survey) dayOf(at int64) int64 {
	return s.Day - (s.Time/city.DaySeconds - at/city.DaySeconds)
}

// inWords writes a product's id, which has only letters, digits and underscores.
func inWords(id string) string {
	return strings.ReplaceAll(id, "_", " ")
}
