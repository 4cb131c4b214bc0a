package manager

import (
	"fmt"
	"strings"
	"testing"

	"souk/internal/market/journal"
	"souk/internal/model/session"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

type declines struct {
	*Manager
	t     *testing.T
	clock store.Millis
}

func newDeclines(t *testing.T) *declines {
	db := storetest.Open(t)
	return &declines{Manager: &Manager{cfg: Config{DB: db, Journal: journal.New(db)}}, t: t}
}

func (d *declines) add(row sessionRow) (id string) {
	d.clock++
	row.ID, row.Status, row.Finished = fmt.Sprint("s", d.clock), session.Declined, d.clock
	expect.NoError(d.t, d.cfg.DB.Write(d.t.Context(), func(tx *store.Tx) error {
		expect.NoError(d.t, tx.Create(&row).Error)
		expect.NoError(d.t, d.cfg.Journal.Append(tx, row.ID, session.Event{Type: session.EventAccepted}))
		return d.trimDeclined(tx, row)
	}))
	return row.ID
}

func (d *declines) number(query string) (n int) {
	expect.NoError(d.t, d.cfg.DB.Read(d.t.Context()).Raw(query).Scan(&n).Error)
	return n
}

func TestDeclinedTextsAreBoundedForEachCallerAndInAll(t *testing.T) {
	const stored = "SELECT SUM(octet_length(text)) FROM sessions"
	d, text := newDeclines(t), strings.Repeat("é", session.MaxTextBytes/2)
	d.add(sessionRow{Caller: "modest", Text: text})
	for range 6 {
		d.add(sessionRow{Caller: "greedy", Text: text})
	}
	expect.Equal(t, "bytes of two callers", d.number(stored), len(text)+maxDeclinedTextEach)
	for caller := range 16 {
		d.add(sessionRow{Caller: fmt.Sprint(caller), Text: text})
	}
	expect.Equal(t, "bytes of many", d.number(stored), maxDeclinedText)

	d.add(sessionRow{Choice: session.Choice{Capability: "math", Input: []byte(`{"expression":"` + text + `"}`)}})
	expect.Equal(t, "an input is not kept", d.number("SELECT MAX(octet_length(choice)) FROM sessions") < 100, true)
}

func TestOnlyACallersLatestDeclinedSessionsAreKept(t *testing.T) {
	d := newDeclines(t)
	others, oldest := d.add(sessionRow{Caller: "modest"}), d.add(sessionRow{Caller: "greedy"})
	expect.NoError(t, d.cfg.DB.Write(t.Context(), func(tx *store.Tx) error {
		for i := range maxDeclinedEach - 1 {
			id := fmt.Sprint("filler", i)
			expect.NoError(t, tx.Create(&sessionRow{ID: id, Caller: "greedy", Status: session.Declined}).Error)
			expect.NoError(t, tx.Exec("INSERT INTO declined_sessions VALUES (?, 'greedy', 3, 0)", id).Error)
		}
		return nil
	}))
	d.add(sessionRow{Caller: "greedy"})
	expect.Equal(t, "the caller's sessions", d.number("SELECT COUNT(*) FROM sessions WHERE caller = 'greedy'"), maxDeclinedEach)
	_, err := d.ownSession(t.Context(), session.Caller{ID: "greedy"}, oldest)
	expect.Equal(t, "its oldest", err, session.ErrNotFound)
	expect.Must(d.ownSession(t.Context(), session.Caller{ID: "modest"}, others))
}
