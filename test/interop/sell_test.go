package interop

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"souk/internal/market/operator"
	"souk/internal/model/session"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestOthersServersAreSold(t *testing.T) {
	const python = ".venv/bin/python"
	installed(t, "python", ".venv/bin/fastapi")
	t.Parallel()
	command, _ := peer(t, python, "sellers.py")
	printed := bufio.NewReader(expect.Must(command.StdoutPipe()))
	expect.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	buyer := souktest.Prepared(t)
	market := buyer.Serve()
	site := strings.TrimSpace(expect.Must(printed.ReadString('\n')))

	seller := souktest.New(t, "SHOP_KEY=a-key-of-the-shop", "SOUK_SERVER="+market.URL, "SOUK_PRICE=0.002")
	stdio := fmt.Sprintf("%q %q stdio", expect.Must(filepath.Abs(python)), expect.Must(filepath.Abs("sellers.py")))
	seller.Listen("sell", "--openapi", site+"/shop/openapi.json", "--header", "X-Key: ${SHOP_KEY}", "--example-request", "How much paint do I need?")
	seller.Listen("sell", "--mcp", stdio, "--only", "oven_time")
	seller.Listen("sell", "--mcp", site+"/mcp", "--only", "plate_photo", "--name", "photos")
	seller.Listen("sell", "--a2a", site)
	for want, source := range map[string][]string{
		"discontinue job": {"--openapi", site + "/shop/openapi.json", "--header", "X-Key: k"},
		"delete_recipe":   {"--mcp", site + "/mcp"},
	} {
		var skipped []string
		for _, one := range souktest.JSON[operator.Menu](seller, append(source, "sell", "--dry-run")...).Skipped {
			skipped = append(skipped, one.Operation)
		}
		expect.Equal(t, "not sold", strings.Join(skipped, " "), want)
	}
	souktest.Eventually(t, "the last listing", func() bool { return strings.Contains(buyer.Must("agents"), "write_haiku") })

	for _, c := range []struct{ query, says, spent string }{
		{"How much paint do I need for a wall 4 m wide and 2.5 m high, 2 coats?", "litres: 2.0", "0.002"},
		{"render a swatch of teal, then match the colour in it", "photo.png has 100 bytes of teal.", "0.004"},
		{"roasting time for a 5 kg turkey", "Roast it for 200 minutes.", "0.002"},
		{"roasting time for a 50 kg turkey", "no oven holds that", "0"},
		{"plate photo of risotto", "Here is risotto.\nFile: plate_photo.png", "0.002"},
		{"write a haiku about autumn", "Still autumn.\nFile: scroll.png", "0.002"},
		{"write a haiku", "About what?", "0"},
	} {
		ended := souktest.Decode[session.Session](t, buyer.Run("ask", "--json", c.query).Stdout)
		expect.Contains(t, ended.Answer, c.says)
		expect.Equal(t, c.query, ended.Spent.String(), c.spent)
	}
	seller.Must("agent", "check", "paint_shop_render_swatch")
	buyer.Must("audit")
}
