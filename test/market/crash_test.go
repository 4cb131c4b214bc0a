package market

import (
	"net/http"
	"path/filepath"
	"regexp"
	"testing"

	"souk/internal/model/session"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/internal/testkit/sourcestest"
)

const twoLevels = "what is the price of BTC, then multiply it by 2"

func TestAKilledAskGoesOnAndPaysOnce(t *testing.T) {
	t.Parallel()
	slow := newSlowPrices(t)
	user := souktest.New(t, slow.env)
	first := user.Start("ask", twoLevels, "--id", "job")
	<-slow.reached
	first.Kill()
	slow.letGo()
	expect.Equal(t, "the wallet's loss after a command that does not spend", spentOnChain(user), 0)

	user.Must("ask", "1+1") // Any command that spends resumes what is open.
	expect.Equal(t, "the wallet's loss", spentOnChain(user), usdc("0.003"))
	s := souktest.JSON[session.Session](user, "ask", twoLevels, "--id", "job")
	expect.Equal(t, "hires", hires(s), "prc_spot paid; mth_exact paid")
	expect.Contains(t, s.Answer, "180000")
	expect.Equal(t, "the wallet's loss after the repeat", spentOnChain(user), usdc("0.003"))
	expect.Equal(t, "jobs recorded", agent(t, user, "prc_spot").JobsDone, 1)
	expect.Contains(t, user.Run("ask", "2+2", "--id", "job").Stderr, "another query")
}

func TestAskOutlivesItsServer(t *testing.T) {
	t.Parallel()
	slow := newSlowPrices(t)
	user := souktest.New(t, slow.env)
	server := user.Serve()
	ask := user.Start("ask", "--json", twoLevels)
	<-slow.reached
	server.Kill()
	slow.letGo()
	expect.Equal(t, "hires", hires(souktest.Decode[session.Session](t, ask.Wait().Stdout)), "prc_spot paid; mth_exact paid")
	expect.Equal(t, "the wallet's loss", spentOnChain(user), usdc("0.002"))
}

func TestCtrlCFollowsWhatIsInFlight(t *testing.T) {
	t.Parallel()
	slow := newSlowPrices(t)
	user := souktest.New(t, slow.env)
	ask := user.Start("ask", "--json", twoLevels)
	<-slow.reached
	ask.Interrupt()
	ask.Await("Cancelled")
	slow.letGo()
	result := ask.Wait()
	s := souktest.Decode[session.Session](t, result.Stdout)
	expect.Equal(t, "exit status", result.Status, 1)
	expect.Equal(t, "status", s.Status, session.Cancelled)
	expect.Equal(t, "hires", hires(s), "prc_spot paid; ")
	expect.Equal(t, "the wallet's loss", spentOnChain(user), s.Spent)
}

func TestCancelRoute(t *testing.T) {
	t.Parallel()
	slow := newSlowPrices(t)
	server := souktest.New(t, slow.env).Serve()
	id := server.Submit(t, `{"query":"`+twoLevels+`"}`)
	<-slow.reached
	expect.Equal(t, "cancel", server.Call(t, http.MethodPost, "/api/cancel/"+id, "").Status, http.StatusAccepted)
	expect.Equal(t, "held meanwhile", souktest.Get[session.Session](t, server, "/api/status/"+id).Held, usdc("0.001"))
	slow.letGo()
	s := server.Ended(t, id)
	expect.Equal(t, "status", s.Status, session.Cancelled)
	expect.Equal(t, "the second step", s.Steps[1].Status, session.StepSkipped)
	expect.Equal(t, "held", s.Held, 0)
}

func TestDailyCapsSurviveRestarts(t *testing.T) {
	t.Parallel()
	user := souktest.New(t, "SOUK_DAILY_CAP=0.0015")
	user.Must("ask", "2+2")
	expect.Contains(t, user.Run("ask", "2+2").Stdout, "--daily-cap")
	expect.Equal(t, "the wallet's loss", spentOnChain(user), usdc("0.001"))
}

func TestCtrlCHoldsWhenTheServerHasGone(t *testing.T) {
	t.Parallel()
	slow := newSlowPrices(t)
	user := souktest.New(t, slow.env)
	server := user.Serve()
	ask := user.Start("ask", "--json", twoLevels)
	<-slow.reached
	server.Kill()
	ask.Interrupt()
	ask.Await("Cancelled")
	slow.letGo()
	expect.Equal(t, "hires", hires(souktest.Decode[session.Session](t, ask.Wait().Stdout)), "prc_spot paid; ")
}

func TestAskSaysHowToGoOnWithoutPayingTwice(t *testing.T) {
	t.Parallel()
	slow := newSlowPrices(t)
	owner, user := souktest.New(t, slow.env), souktest.New(t)
	server := owner.Serve()
	ask := user.Start("ask", "price of BTC", "--server", server.URL)
	<-slow.reached
	server.Kill()
	ask.Interrupt()
	ask.Await("not cancelled yet")
	ask.Interrupt()
	key := regexp.MustCompile(`--id "(\w+)"`).FindStringSubmatch(ask.Wait().Stderr)
	if key == nil {
		t.Fatal(ask.Output())
	}
	slow.letGo()
	expect.Contains(t, user.Must("ask", "price of BTC", "--server", owner.Serve().URL, "--id", key[1]), "90000")
	expect.Equal(t, "the wallet's loss", spentOnChain(owner), usdc("0.001"))
}

func TestAQueryOutlastsDatabaseTrouble(t *testing.T) {
	t.Parallel()
	user := souktest.New(t, souktest.Sources(sourcestest.Start(t)))
	server := user.Serve()
	db, err := store.Open(t.Context(), filepath.Join(user.Dir, "souk.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	change := func(sql string) {
		if _, err := db.Pool().Exec(sql); err != nil {
			t.Fatal(err)
		}
	}
	change("CREATE TRIGGER trouble BEFORE UPDATE ON steps WHEN NEW.status = 'done' BEGIN SELECT RAISE(FAIL, 'disk full'); END")
	id := server.Submit(t, `{"query":"`+twoLevels+`"}`)
	server.Await("stalled")
	change("DROP TRIGGER trouble")
	expect.Equal(t, "hires", hires(server.Ended(t, id)), "prc_spot paid; mth_exact paid")
	expect.Equal(t, "the wallet's loss", spentOnChain(user), usdc("0.002"))
}
