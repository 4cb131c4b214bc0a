package manager

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"souk/internal/market/wordindex"
	"souk/internal/model/wire"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

const insertSessions = `INSERT INTO sessions (id, caller, query, created, plan, caller_cap, request_key, request_hash, node, text,
	budget, status, cancelled, answer, finished) `

const restOfSession = `0, '', '', '', '', 500000, 'done', FALSE, '', 0`

func addSession(tb testing.TB, db *store.DB, id, caller, query string, created int) {
	tb.Helper()
	expect.NoError(tb, db.Write(tb.Context(), func(tx *store.Tx) error {
		err := tx.Exec(insertSessions+"VALUES (?, ?, ?, ?, NULL, "+restOfSession+")", id, caller, query, created).Error
		return errors.Join(err, wordindex.Add(tx, id, caller, query))
	}))
}

func idsOf(page wire.Sessions) (ids []string) {
	for _, s := range page.Sessions {
		ids = append(ids, s.ID)
	}
	return ids
}

func TestSessionsAreSearchedLiterallyInAnyCase(t *testing.T) {
	db := storetest.Open(t)
	for i, query := range []string{"15% of 80", "150 of 80", "ask mth_sci", `ask mthXsci! c:\tmp?`, "ÜBER Москва", "ΟΔΟΣ İzmir 東京", "it's @me"} {
		addSession(t, db, fmt.Sprint(i), "mine", query, i+1)
		addSession(t, db, fmt.Sprint("other", i), "", query, i+1)
	}
	for words, want := range map[string]string{
		"": "6543210", " ": "6543210", "%": "0", "15%": "0", "80 OF": "10", "80 ask": "", "_": "2", "mth_s": "2", "sci": "2", "京": "5", "моск": "4", "ber": "", "!": "3", `\`: "3", "?": "3",
		"über": "4", "мОСКВА": "4", "οδος": "5", "İzmir": "5", "東京": "5", "'": "6", "@me": "6", "' OR 1=1 --": "",
		strings.Repeat("я ", 66): "",
	} {
		page := expect.Must(Search(t.Context(), db, "mine", wire.SessionSearch{Words: words, Limit: 10}))
		expect.Equal(t, words, strings.Join(idsOf(page), ""), want)
	}
}

func TestSessionsAreFoundInScriptsWithNoSpacesAndInLongQueries(t *testing.T) {
	db := storetest.Open(t)
	var long strings.Builder
	for i := range 200 {
		fmt.Fprint(&long, i+1000, " ")
	}
	for i, query := range []string{"東京都の緑茶の値段は", "ราคาบิตคอยน์วันนี้", "سعر البيتكوين", "बिटकॉइन की कीमत", long.String() + "zanzibar", "10btc Donaudampfschifffahrt"} {
		addSession(t, db, fmt.Sprint(i), "", query, i+1)
	}
	for words, want := range map[string]string{
		"緑茶": "0", "緑茶の値段": "0", "茶緑": "", "บิตคอยน์": "1", "بيتكوين": "2", "कीमत": "3", "zanzibar 1199": "4", "btc": "5",
		"donaudampfschifffahrt": "5", "donaudampfschifffahrts": "",
	} {
		page := expect.Must(Search(t.Context(), db, "", wire.SessionSearch{Words: words, Limit: 10}))
		expect.Equal(t, words, strings.Join(idsOf(page), ""), want)
	}
}

// addOldSessions adds sessions as the index's migration finds them.
func addOldSessions(tb testing.TB, db *store.DB, count int) {
	expect.NoError(tb, db.Write(tb.Context(), func(tx *store.Tx) error {
		err := tx.Exec("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) "+insertSessions+
			"SELECT 's' || i, '', 'What is the price of ' || i || ' bitcoin in euros', i, ?, "+restOfSession+" FROM n", count, strings.Repeat(" ", 500)).Error
		return errors.Join(err, tx.Exec("INSERT INTO session_words SELECT id, '', caller FROM sessions").Error)
	}))
}

func TestOldSessionsAreFoundBeforeAndAfterIndexingAndLeaveNoWords(t *testing.T) {
	db := storetest.Open(t)
	addOldSessions(t, db, 1010)
	for _, waiting := range []int{1010, 0} {
		for words, want := range map[string]string{"Bitcoin": "[s1010 s1009]", "euros 777": "[s777]", "zanzibar": "[]"} {
			page := expect.Must(Search(t.Context(), db, "", wire.SessionSearch{Words: words, Limit: 2}))
			expect.Equal(t, words, fmt.Sprint(idsOf(page)), want)
		}
		expect.Equal(t, "indexed", expect.Must(IndexBacklog(db).Prune(t.Context(), time.Now(), 2000)), waiting)
	}
	expect.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec("DELETE FROM sessions WHERE id <> 's1'").Error }))
	var words int64
	expect.NoError(t, db.Read(t.Context()).Table("session_words").Count(&words).Error)
	expect.Equal(t, "the words of one query", words, 9)
}

func TestPagesOfSessionsMissAndRepeatNothing(t *testing.T) {
	db := storetest.Open(t)
	var want []string
	for i := range 12 {
		want = slices.Insert(want, 0, fmt.Sprintf("s%02d", i))
		addSession(t, db, want[0], "mine", "tea", 1+i/5) // Five share each millisecond.
	}
	for size := 1; size <= len(want); size++ {
		var got []string
		for search := (wire.SessionSearch{Words: "tea", Limit: size}); len(got) <= len(want); {
			page := expect.Must(Search(t.Context(), db, "mine", search))
			if len(page.Sessions) == 0 {
				t.Fatalf("an empty page of %d after %v", size, got)
			}
			if got, search.Before = append(got, idsOf(page)...), page.Next; page.Next == "" {
				break
			}
		}
		expect.Equal(t, fmt.Sprint("pages of ", size), fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestABadSearchOfSessionsIsRefused(t *testing.T) {
	db := storetest.Open(t)
	for _, search := range []wire.SessionSearch{
		{}, {Limit: 101}, {Limit: 1, Before: "x.s"}, {Limit: 1, Before: "12"},
		{Limit: 1, Words: "a\x00"}, {Limit: 1, Words: "\xff"}, {Limit: 1, Words: strings.Repeat("a", 201)},
	} {
		_, err := Search(t.Context(), db, "", search)
		if refusal, ok := errors.AsType[*wire.Error](err); !ok || refusal.Status != http.StatusBadRequest {
			t.Errorf("%+v: %v", search, err)
		}
	}
}

// BenchmarkSessions reads from one caller's 100,000 sessions, each with a plan of 500 bytes.
func BenchmarkSessions(b *testing.B) {
	db := storetest.Open(b)
	addOldSessions(b, db, 100_000)
	for indexed := 1; indexed > 0; {
		indexed = expect.Must(IndexBacklog(db).Prune(b.Context(), time.Now(), 200))
	}
	if db.Shared() { // As the server would have by now.
		expect.Must(db.Pool().ExecContext(b.Context(), "ANALYZE sessions, session_words"))
	}
	for name, search := range map[string]wire.SessionSearch{
		"newest": {}, "oldest": {Before: "30.s30"}, "common word": {Words: "bitcoin"}, "absent word": {Words: "zanzibar"},
		"absent Cyrillic word": {Words: "москва"}, "rare word": {Words: "bitcoin 777"},
	} {
		search.Limit = wire.DefaultSessions
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				expect.Must(Search(b.Context(), db, "", search))
			}
		})
	}
}
