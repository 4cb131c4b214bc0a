package dashboard

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"souk/internal/games/bridge"
	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/model/wire"
)

const (
	// This many of the largest events fit in one page of the log store's.
	eventsPerRead = 100
	// maxEventsRead ends a page early in a stretch of the log that is nearly all ticks.
	maxEventsRead = 1000
)

// logRow is an event, or a run of ticks from the event's position to Last.
type logRow struct {
	world.Event
	Last, Ticks, Seconds int64
	// Name is the actor's, if it has a character.
	Name   string
	Fields []logField
	// Order is set for each event of an order that the city took.
	Order *bridge.Order
}

type logField struct{ Name, Value string }

type cityLogView struct {
	Rows []logRow
	cursorLinks
	Checkpoint world.Checkpoint
	// URL is the node's address as the reader knows it.
	URL string
}

// cityLog starts at the event that ?at= names, or else at the newest.
func (s *site) cityLog(r *http.Request, running *cityhost.Host) (_ page, err error) {
	view := cityLogView{URL: "http://" + r.Host}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		view.URL = "https://" + r.Host
	}
	if view.Checkpoint, err = running.World.Checkpoint(); err != nil {
		return page{}, err
	}
	newest := view.Checkpoint.Size - 1
	if at := r.FormValue("at"); at != "" {
		if newest, err = strconv.ParseInt(at, 10, 64); err != nil || newest < 0 || newest >= view.Checkpoint.Size {
			return page{}, wire.Errorf(http.StatusBadRequest, "%.40q is not a place in the log, which runs from 0 to %d", at, view.Checkpoint.Size-1)
		}
	}
	if view.Rows, err = s.readCityLog(r.Context(), newest); err != nil {
		return page{}, err
	}
	var next string
	if n := len(view.Rows); n > 0 && view.Rows[n-1].Position > 0 {
		next = strconv.FormatInt(view.Rows[n-1].Position-1, 10)
	}
	view.cursorLinks = linksFrom(r, "at", next, "")
	var keys []string
	for _, row := range view.Rows {
		keys = append(keys, row.orderKey())
	}
	orders, err := s.cityOrders().WithKeys(r.Context(), keys)
	if err != nil {
		return page{}, err
	}
	running.World.View(func(state *city.State) {
		names := state.Names()
		for i := range view.Rows {
			view.Rows[i].explain(state, names, orders)
		}
	})
	return page{"city-log", "The city's log", view}, nil
}

// readCityLog reads backwards until it has a page of rows.
func (s *site) readCityLog(ctx context.Context, newest int64) (rows []logRow, _ error) {
	for end := newest + 1; end > max(newest+1-maxEventsRead, 0); end -= eventsPerRead {
		from := max(end-eventsPerRead, 0)
		read, err := s.LogStore.Page(ctx, cityhost.Name, from, int(end-from))
		if err != nil {
			return nil, err
		}
		for i, raw := range slices.Backward(read.Events) {
			var row logRow
			if err := json.Unmarshal(raw, &row.Event); err != nil {
				return nil, fmt.Errorf("event %d of the city is damaged: %w", from+int64(i), err)
			}
			var tick city.Tick
			if row.Last = row.Position; row.Type == city.EventTick && json.Unmarshal(row.Params, &tick) == nil {
				row.Ticks, row.Seconds = 1, tick.Seconds
			}
			switch last := len(rows) - 1; {
			case row.Ticks > 0 && last >= 0 && rows[last].Ticks > 0:
				rows[last].Position, rows[last].Ticks, rows[last].Seconds = row.Position, rows[last].Ticks+1, rows[last].Seconds+row.Seconds
			case len(rows) == cityRowsPerPage:
				return rows, nil
			default:
				rows = append(rows, row)
			}
		}
	}
	return rows, nil
}

// orderKey is "" unless the event is an order's.
func (row *logRow) orderKey() string {
	var params struct{ Key string }
	if row.Rejection != nil || !strings.HasPrefix(row.Type, "order_") || json.Unmarshal(row.Params, &params) != nil {
		return ""
	}
	return params.Key
}

func (row *logRow) explain(state *city.State, names city.Names, orders []bridge.Order) {
	if row.Ticks > 0 {
		return
	}
	if who, ok := state.AgentByAddress(row.Actor); ok {
		row.Name = who.Name
	}
	row.Fields = fieldsOf(row.Params)
	key := row.orderKey()
	at := slices.IndexFunc(orders, func(order bridge.Order) bool { return order.OrderKey == key })
	if at < 0 {
		return
	}
	order := &orders[at]
	reason := slices.DeleteFunc(row.Fields, func(field logField) bool { return field.Name != "reason" })
	row.Order, row.Fields = order, append([]logField{
		{"buyer", state.PayerName(order.Payer)}, {"quantity", number(order.Quantity)}, {"product", names.Of(order.Product)},
		{"USDC", usdc(order.Amount)}, {"key", short(key)},
	}, reason...)
}

// fieldsOf lists an object's fields in the order in which they were signed.
func fieldsOf(params json.RawMessage) (fields []logField) {
	decoder := json.NewDecoder(bytes.NewReader(params))
	if _, err := decoder.Token(); err != nil {
		return nil
	}
	for decoder.More() {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		field := logField{Name: fmt.Sprint(name)}
		if json.Unmarshal(value, &field.Value) != nil {
			field.Value = string(value)
		}
		fields = append(fields, field)
	}
	return fields
}
