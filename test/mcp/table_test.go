package mcp

import (
	"fmt"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func (m *market) table(t *testing.T) {
	c := connect(t, overHTTP(m.URL+"/mcp", souktest.JSON[wire.Key](m.user, "keys", "create").Secret), sessionless)
	const file = `"files":[{"name":"r.csv","text":"id;review\n1;I love it\n2;It is awful\n"}]`
	counted := c.want(session.Done, "ask", `{"query":"how many are negative?",`+file+`}`)
	expect.Contains(t, counted.Answer, "Negative: 1 of 2 rows (50%).")
	page := souktest.Decode[session.TablePage](t, c.call("get_session", fmt.Sprintf(`{"session_id":%q,"skip_rows":1}`, counted.ID)).text)
	expect.Equal(t, "the second row", fmt.Sprint(page.Columns, page.Cells[0][:3]), "[id review sentiment score status] [2 It is awful negative]")

	again := c.want(session.Done, "ask", fmt.Sprintf(`{"query":"what share are positive?","after":%q}`, counted.ID))
	expect.Contains(t, again.Answer, "50%")
	expect.Equal(t, "a follow-up buys no row again", again.Steps[0].Capability, "math")
}
