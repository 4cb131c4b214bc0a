package faults

import (
	"cmp"
	"context"
	"flag"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"souk/internal/model/money"
	"souk/internal/testkit/expect"
)

var (
	seedFlag     = flag.Uint64("seed", 1, "the seed of every choice; 0 picks one")
	hiresFlag    = flag.Int("hires", 60, "go on until so many payments have been sent, by the manager or for sub-hires")
	killsFlag    = flag.Int("kills", 0, "go on until so many processes have been killed; every chosen crash point is hit in any case")
	lengthFlag   = flag.Duration("for", 0, "in place of -hires, make as many as fit in this time, mostly for tables' rows, and spread -kills over it")
	pointsFlag   = flag.String("points", "", "a pattern that chooses the crash points; by default a few of each scheme, or with -for all")
	parallelFlag = flag.Int("queries", 10, "how many queries run at once")
	binaryFlag   = flag.String("souk", "", "the binary to test; by default it is built")
)

// stallLimit is how long anything may take. It is far beyond the need, so that only a hang reaches it.
const stallLimit = 3 * time.Minute

func TestMoneyIsSafeUnderFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds souk and runs five processes")
	}
	try(t, "", func(c *cluster) error {
		if *lengthFlag == 0 {
			return c.crashUntil(*hiresFlag, *killsFlag)
		}
		c.crashFor(*lengthFlag, cmp.Or(*killsFlag, int(lengthFlag.Seconds())))
		return nil
	})
}

const day = 24 * time.Hour

// lossCap is low enough for the thieves to reach it, however long the run.
func lossCap() money.Amount {
	return 4 * thiefPrice * money.Amount(max(*hiresFlag/100, int(lengthFlag.Seconds()/10), 1))
}

// try keeps a market busy while harm is done to it, and then has it judged.
func try(t *testing.T, databaseURL string, harm func(*cluster) error) {
	seed := *seedFlag
	if seed == 0 {
		seed = uint64(rand.Uint32()) + 1
	}
	t.Logf("seed %d", seed)
	c := startCluster(t, seed, databaseURL)
	liars := startLiars(c)
	before := c.openingState(liars.thief.PayTo)
	// The first query meets a snoop before trials can bench it or thieves use up the loss cap, so a leak cannot go unseen.
	started, load := time.Now(), &load{cluster: c}
	slow := load.askSlowSellers()
	load.askNext()
	c.setTrials(true)

	c.noise.on.Store(true)
	asking, enough := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer c.abort()
	for range *parallelFlag {
		running.Go(func() { load.run(asking) })
	}
	running.Go(func() { liars.replaceStrangers(asking) })
	if *lengthFlag > 0 {
		for range tablesAtOnce {
			running.Go(func() { load.runTables(asking) })
		}
	}
	defer enough()

	missed := harm(c)
	enough()
	running.Wait()
	if t.Failed() {
		return
	}
	c.noise.on.Store(false)
	kills := c.killSummary()
	c.setTrials(false)
	endLedger := load.windUp(started, slow)
	books := c.readBooks()
	verdict := judge{
		t: t, queries: load.queries, wire: c.wire.snapshot(), books: books, chain: c.readChain(before, endLedger), contracts: c.contracts,
		fickle: liars.fickle.PayTo, thieves: liars.thief.PayTo, cheats: liars.cheat.PayTo, trusted: c.trusted,
		days: 1 + int(time.Since(started.Truncate(day))/day),
	}
	verdict.rule()
	expect.NoError(t, missed) // Only now, since the judge may know why.
	t.Logf("seed %d: %s; %s; %s; %s; %s; %s; %s", seed, verdict.summary(), verdict.escrowSummary(), verdict.channelSummary(), verdict.strangersSummary(),
		kills, c.noise.summary(), time.Since(started).Round(time.Second))
}

// dice gives each use of chance a stream of its own, so that one's timing does not shift another's choices.
func dice(seed, stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(seed, stream))
}

// The streams. A query's is its marker, and a sale's the checksum of its input.
const (
	crashStream = iota
	noiseStream
)
