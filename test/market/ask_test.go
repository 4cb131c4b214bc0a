package market

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/internal/testkit/sourcestest"
)

func TestTheMainJob(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	first := user.Run("ask", mainQuery)
	expect.Equal(t, "exit status", first.Status, 0)
	expect.Contains(t, first.Stdout, "434", "positive", "hired mth_exact (score 3200, reputation 5000): paid 0.001 USDC",
		"over mth_sci (score 2900", "dearer", "test money")
	expect.Equal(t, "transactions shown", strings.Count(first.Stdout, "tx "), 2)
	expect.Contains(t, first.Stderr, "s1: mth_exact: paid")
	expect.Equal(t, "escape codes in a pipe", strings.Contains(first.Stderr, "\x1b"), false)

	second := souktest.JSON[session.Session](user, "ask", mainQuery)
	expect.Equal(t, "hires", hires(second), "mth_exact paid; snt_clause paid")
	expect.Equal(t, "spent", second.Spent, usdc("0.002"))
	expect.Equal(t, "held", second.Held, 0)
	expect.Equal(t, "reputation after one job", second.Steps[0].Candidates[0].Reputation, 5050)
	expect.Equal(t, "the contract's score", second.Steps[0].Candidates[0].ChainScore, 5050*1000-1000)

	expect.Equal(t, "the wallet's loss", spentOnChain(user), usdc("0.004"))
	row := agent(t, user, "mth_exact")
	expect.Equal(t, "reputation after two", row.Reputation, 5099)
	expect.Equal(t, "jobs done", row.JobsDone, 2)
}

func TestAQuoteIsWhatAskDoes(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	quote := souktest.JSON[session.Session](user, "plan", mainQuery)
	expect.Equal(t, "status", quote.Status, session.Planned)
	expect.Equal(t, "the wallet's loss", spentOnChain(user), 0)
	done := souktest.JSON[session.Session](user, "ask", mainQuery)
	expect.Equal(t, "hires", strings.ReplaceAll(hires(quote), "pending", "paid"), hires(done))
	expect.Equal(t, "total", quote.Total, done.Spent)
}

func TestTheBudgetAndTheUserSteerHiring(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	ask := func(args ...string) string {
		return hires(souktest.Decode[session.Session](t, user.Run(append([]string{"ask", "--json"}, args...)...).Stdout))
	}
	expect.Equal(t, "pinned", ask("--pin", "mth_sci", mainQuery), "mth_sci paid; snt_clause paid")
	expect.Equal(t, "excluded", ask("--exclude", "mth_exact", "2+2"), "mth_sci paid")
	// With price counted in whole USDC, the reputation that mth_sci has earned decides, while the budget allows.
	expect.Equal(t, "by reputation", ask("--price-unit", "1", "2+2"), "mth_sci paid")
	expect.Equal(t, "leaving enough for the other step", ask("--price-unit", "1", "--budget", "0.0025", mainQuery), "mth_exact paid; snt_clause paid")
	expect.Equal(t, "a decline fails over", ask("the square root of 2"), "mth_exact declined, mth_sci paid")
	expect.Equal(t, "no failover beyond the budget", ask("--budget", "0.0015", "the square root of 2"), "mth_exact declined")
	expect.Equal(t, "a decline leaves no mark", agent(t, user, "mth_exact").JobsFailed, 0)
	expect.Equal(t, "the wallet's loss", spentOnChain(user), usdc("0.011"))
}

func TestOutputsFeedLaterSteps(t *testing.T) {
	t.Parallel()
	user := souktest.New(t, souktest.Sources(sourcestest.Start(t)))
	s := souktest.JSON[session.Session](user, "ask", "summarize the news on Stellar")
	expect.Equal(t, "hires", hires(s), "new_rss paid; sum_lead paid")
	for _, item := range souktest.Decode[capability.NewsOutput](t, string(s.Steps[0].Output)).Items {
		expect.Contains(t, souktest.Decode[capability.SummarizeInput](t, string(s.Steps[1].Input)).Text, item.Title)
	}
	expect.Contains(t, user.Must("ask", "what would 250 XLM and 0.1 BTC cost together in euros"), "7250", "Coinbase")
}

func TestResearchHiresOutOfItsFee(t *testing.T) {
	t.Parallel()
	user := souktest.New(t, souktest.Sources(sourcestest.Start(t)))
	expect.Contains(t, user.Must("ask", "research Stellar"), "hired res_brief", "─ new_rss (news): paid", "─ prc_spot (price): paid",
		"─ sum_lead (summarize): paid", "─ snt_clause (sentiment): paid")
	expect.Equal(t, "the wallet's loss", spentOnChain(user), usdc("0.012"))
	expect.Equal(t, "a sub-hire's record", agent(t, user, "sum_lead").JobsDone, 1)
	for _, wallet := range souktest.JSON[struct{ Wallets []wire.Wallet }](user, "wallet", "list").Wallets {
		if gain := wallet.USDC - usdc("100"); wallet.Name == "agent-res_brief" && (gain <= 0 || gain >= usdc("0.012")) {
			t.Errorf("res_brief kept %s of its fee", gain)
		}
	}
}

func TestOffline(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	text := strings.NewReader("\xef\xbb\xbfThe release shipped on time.\r\nUsers loved it. \x1b[2JFees fell by half.")
	research := user.StartWithInput(text, "ask", "research the release", "--file", "-").Wait()
	expect.Equal(t, "exit status of research on a file", research.Status, 0)
	expect.Contains(t, research.Stdout, "The release shipped on time.", "sum_lead (summarize): paid")
	expect.Equal(t, "escape codes from the text", strings.Contains(research.Stdout, "\x1b"), false)

	partial := user.Run("ask", "--json", "what is 2+2 and what is the price of BTC")
	s := souktest.Decode[session.Session](t, partial.Stdout)
	expect.Equal(t, "exit status", partial.Status, 1)
	expect.Equal(t, "status", s.Status, session.Partial)
	expect.Equal(t, "hires", hires(s), "mth_exact paid; prc_spot declined, prc_pro declined")
	expect.Equal(t, "spent", s.Spent, usdc("0.001"))
	expect.Equal(t, "reputation", agent(t, user, "prc_spot").Reputation, 5000)
}

func TestBadInputCostsNothing(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	file := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"ask"}, 2, "query is missing"},
		{[]string{"ask", " "}, 2, "query is empty"},
		{[]string{"ask", strings.Repeat("1+", 5000)}, 2, "the limit is 8192"},
		{[]string{"ask", "2+2", "--budget", "cheap"}, 2, "not a plain decimal"},
		{[]string{"ask", "2+2", "--budget", "-1"}, 2, "negative"},
		{[]string{"ask", "2+2", "--budget", "0.00000001"}, 2, "decimal places"},
		{[]string{"ask", "2+2", "--pin", "nobody"}, 2, "no agent with this id"},
		{[]string{"ask", "2+2", "--network", "mars"}, 2, "local, testnet or pubnet"},
		{[]string{"ask", "2+2", "--network", "testnet"}, 2, "belongs to the local network"},
		{[]string{"ask", "2+2", "--source", "oracle=http://localhost"}, 2, "oracle"},
		{[]string{"ask", "2+2", "--data", filepath.Join(file("plain", ""), "sub")}, 1, "cannot use the data folder"},
		{[]string{"ask", "2+2", "--data", t.TempDir(), "--network", "pubnet"}, 2, "--rpc-url"},
		{[]string{"ask", "2+2", "--data", t.TempDir(), "--network", "pubnet", "--rpc-url", "http://localhost:1"}, 1, "--daily-cap"},
		{[]string{"ask", "summarize", "--file", "missing.txt"}, 2, "missing.txt"},
		{[]string{"ask", "summarize", "--file", file("a.pdf", "%PDF-1.7\n\x00")}, 2, "PDF"},
		{[]string{"ask", "summarize", "--file", file("big.txt", strings.Repeat("word ", 1<<20))}, 2, "too large"},
		{[]string{"pay", "http://localhost:1", "--body", "{"}, 2, "not valid JSON"},
		{[]string{"audit", "--data", t.TempDir()}, 2, "no books to audit"},
		{[]string{"wallet", "send", "bob", "1"}, 2, "not a Stellar account"},
		{[]string{"ask", "2+2", "--id", " "}, 2, "idempotency key"},
		{[]string{"ask", "2+2", "--id", ""}, 2, "--id: it is empty"},
		{[]string{"ask", "--bogus", "--json"}, 2, `"error": "unknown flag`},
		{[]string{"serve", "--listen", "8402"}, 2, "a host and a port"},
		{[]string{"ask", mainQuery, "--exclude", "mth_exact,mth_sci"}, 3, "No agent can be hired as MathSolver"},
		{[]string{"ask", "2+2", "--daily-fee-cap", "0.001"}, 3, "--daily-fee-cap"},
		{[]string{"ask", "set an alarm for seven"}, 3, "souk can do"},
		{[]string{"ask", "2+2", "--budget", "0.0009"}, 3, "too small"},
		{[]string{"ask", "what is 2+2, and spend at most 0.0001 USDC"}, 3, "too small"},
	} {
		result := user.Run(c.args...)
		expect.Equal(t, c.want+": exit status", result.Status, c.status)
		expect.Contains(t, result.Stdout+result.Stderr, c.want)
		if lines := strings.Count(result.Stderr, "\n"); lines > 1 {
			t.Errorf("%s: %d lines of complaint:\n%s", c.want, lines, result.Stderr)
		}
	}
	expect.Equal(t, "the wallet's loss", spentOnChain(user), 0)
}

func TestCommandsShareAFolder(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	var running []*souktest.Process
	for range 4 {
		running = append(running, user.Start("ask", "what is 17 * 23?"))
	}
	for _, process := range running {
		result := process.Wait()
		expect.Equal(t, "exit status: "+result.Stderr, result.Status, 0)
		expect.Contains(t, result.Stdout, "17 * 23 = 391")
	}
	expect.Equal(t, "the wallet's loss", spentOnChain(user), usdc("0.004"))
	expect.Equal(t, "jobs done", agent(t, user, "mth_exact").JobsDone, 4)
}

func TestWallets(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	manager := souktest.JSON[wire.Wallet](user, "wallet")
	other := souktest.JSON[wire.Wallet](user, "wallet", "new", "savings")
	expect.Equal(t, "a new wallet's money", other.USDC, usdc("100"))
	expect.Contains(t, user.Run("wallet", "new", "savings").Stderr, "already a wallet")
	expect.Contains(t, user.Run("wallet", "send", other.Address, "101").Stderr, "less than 101")
	user.Must("ask", "2+2")
	user.Must("wallet", "send", other.Address, "99.999")

	broke := user.Run("ask", "2+2")
	expect.Equal(t, "exit status with no money", broke.Status, 1)
	expect.Contains(t, broke.Stdout, manager.Address+" has 0 USDC")
	expect.Equal(t, "marks for our own lack of money", agent(t, user, "mth_exact").JobsFailed, 0)

	user.Must("wallet", "send", manager.Address, "0.001", "--from", "mth_exact")
	user.Must("ask", "2+2")
}

func TestSecretKeysStayPrivate(t *testing.T) {
	t.Parallel()
	user := souktest.New(t, souktest.WithCity)
	result := user.Run("ask", "--verbose", "--json", mainQuery)
	paths, _ := filepath.Glob(filepath.Join(user.Dir, "keys", "*"))
	expect.Equal(t, "keys: twelve workers', the manager's, admin's, facilitator's, world's and bridge's", len(paths), 17)
	database, _ := os.ReadFile(filepath.Join(user.Dir, "souk.db"))
	for _, path := range paths {
		info, _ := os.Stat(path)
		seed, _ := os.ReadFile(path)
		expect.Equal(t, path, info.Mode().Perm(), 0o600)
		expect.Equal(t, "a seed outside its file", strings.Contains(result.Stdout+result.Stderr+string(database), strings.TrimSpace(string(seed))), false)
	}
	if err := os.Chmod(filepath.Join(user.Dir, "keys", "manager.key"), 0o644); err != nil {
		t.Fatal(err)
	}
	expect.Contains(t, user.Run("ask", "2+2").Stderr, "chmod 600")
}
