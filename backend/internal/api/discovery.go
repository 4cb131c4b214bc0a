package api

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
	"souk/x402"
	"souk/x402/stellar"
)

// The Bazaar's own bounds on a page.
const (
	defaultResources = 20
	maxResources     = 100
)

// bazaar is the catalog in the form of x402's discovery API.
type bazaar struct {
	*MarketRoutes
	schemas schemas.Cache
}

type resourcePage struct {
	Version    int        `json:"x402Version"`
	Items      []resource `json:"items"`
	Pagination pagination `json:"pagination"`
}

type pagination struct {
	Limit  int `json:"limit"`
	Offset int `json:"offset"`
	Total  int `json:"total"`
}

type resource struct {
	URL     string       `json:"resource"`
	Type    string       `json:"type"`
	Version int          `json:"x402Version"`
	Accepts []x402.Offer `json:"accepts"`
	// LastUpdated is when the listing was last read from the registry.
	LastUpdated time.Time       `json:"lastUpdated"`
	Description string          `json:"description,omitempty"`
	Extensions  x402.Extensions `json:"extensions,omitempty"`
	Metadata    wire.Agent      `json:"metadata"`
}

func (s *MarketRoutes) discoveryRoute() {
	b := bazaar{s, schemas.Cache{DB: s.DB, HTTP: safehttp.Guarded(s.Settings.Guard())}}
	s.engine.GET("/facilitator/discovery/resources", func(c *gin.Context) {
		page, err := b.resources(c)
		s.abort(c, err)
		if err == nil {
			c.Header("X-Content-Type-Options", "nosniff")
			c.JSON(http.StatusOK, page)
		}
	})
}

func (b bazaar) resources(c *gin.Context) (page resourcePage, err error) {
	page = resourcePage{Version: x402.Version, Items: []resource{}}
	if page.Pagination.Limit, err = wholeNumber(c, "limit", defaultResources, 1); err != nil {
		return page, err
	}
	if page.Pagination.Offset, err = wholeNumber(c, "offset", 0, 0); err != nil {
		return page, err
	}
	ctx := c.Request.Context()
	snapshot := b.snapshot(ctx)
	rows := slices.DeleteFunc(snapshot.All(), func(row registry.Agent) bool { return !b.matches(c, row) })
	if c.Query("extensions") != "" {
		inputs := b.inputs(ctx, rows)
		rows = slices.DeleteFunc(rows, func(row registry.Agent) bool { return inputs[row.ID].Schema == nil })
	}
	page.Pagination.Limit, page.Pagination.Total = min(page.Pagination.Limit, maxResources), len(rows)
	rows = rows[min(page.Pagination.Offset, len(rows)):]
	rows = rows[:min(page.Pagination.Limit, len(rows))]

	chain, inputs := stellar.ChainOf(b.Chain), b.inputs(ctx, rows)
	for _, row := range rows {
		item := resource{
			URL: row.Endpoint, Type: "http", Version: x402.Version, Accepts: []x402.Offer{}, LastUpdated: snapshot.SyncedAt.UTC().Truncate(time.Second),
			Description: row.Description, Extensions: bazaarExtension(row, inputs[row.ID]), Metadata: row.Wire(),
		}
		price, _ := hire.Cost(row, 1) // The contract bounds a price.
		if offer, err := chain.Offer(row.Payee, price.String()); err == nil {
			item.Accepts = append(item.Accepts, offer)
		}
		page.Items = append(page.Items, item)
	}
	return page, nil
}

func wholeNumber(c *gin.Context, name string, fallback, least int) (int, error) {
	if c.Query(name) == "" {
		return fallback, nil
	}
	number, err := strconv.Atoi(c.Query(name))
	if err != nil || number < least {
		return 0, wire.Errorf(http.StatusBadRequest, "%s is a whole number, %d or more", name, least)
	}
	return number, nil
}

func (b bazaar) matches(c *gin.Context, row registry.Agent) bool {
	for _, filter := range [][2]string{
		{"type", "http"}, {"scheme", "exact"}, {"network", b.Network.X402Network}, {"extensions", "bazaar"},
		{"payTo", row.Payee}, {"capability", row.Capability},
	} {
		if wanted := strings.TrimSpace(c.Query(filter[0])); wanted != "" && wanted != filter[1] {
			return false
		}
	}
	return true
}

// inputs maps agents to what is known of their input.
func (b bazaar) inputs(ctx context.Context, rows []registry.Agent) map[string]schemas.Described {
	inputs := map[string]schemas.Described{}
	var others []registry.Agent
	for _, row := range rows {
		if spec, standard := capability.Lookup(row.Capability); standard {
			inputs[row.ID] = schemas.Described{Schema: spec.InputSchema}
		} else if !capability.IsCityTrade(row.Capability) {
			others = append(others, row)
		}
	}
	published, err := b.schemas.For(ctx, others)
	if err != nil && ctx.Err() == nil {
		b.Log.Warn("the workers' input schemas could not be kept", "error", err)
	}
	maps.Copy(inputs, published)
	return inputs
}

// bazaarExtension gives nil for an input that is not known.
func bazaarExtension(row registry.Agent, known schemas.Described) (described x402.Extensions) {
	if spec, standard := capability.Lookup(row.Capability); standard {
		described, _ = x402.DescribeInput(spec.InputSchema, spec.Example)
	} else if input, err := schemas.Parse(known.Schema); err == nil {
		described, _ = x402.DescribeInput(input.JSON, input.Example())
	}
	return schemas.WithExamples(described, known.Examples)
}
