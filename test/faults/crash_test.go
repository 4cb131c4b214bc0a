package faults

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"souk/internal/testkit/faultproxy"
)

// crashPoint kills a process as a certain message passes a proxy.
type crashPoint struct {
	what   string
	victim *process
	on     message
	// reply is text that the target's reply must have. With none, the request itself is the trigger, and is dropped.
	reply string
}

// crashPoints has a point on each side of everything that is written or sent.
// It gives those that -points chooses.
func (c *cluster) crashPoints() []crashPoint {
	const anyReply, output, queued, landed = "{", `"result"`, `"PENDING"`, `"SUCCESS"`
	on := func(link link, name string) message { return message{link: link, name: name} }
	all := []crashPoint{
		{"a query is accepted", c.manager, on(userToManager, "query"), "sessionId"},
		{"a payment is being signed", c.manager, on(managerToWorker, "ask"), anyReply},
		{"a payment is stored and not sent", c.manager, on(managerToWorker, "pay"), ""},
		{"a paid reply is on its way", c.manager, on(managerToWorker, "pay"), output},
		{"a payment is confirmed and not booked", c.manager, on(managerToChain, "getTransaction"), landed},
		{"a void is stored and not sent", c.manager, on(managerToChain, "send transfer"), ""},
		{"a void is sent", c.manager, on(managerToChain, "send transfer"), queued},
		{"records are numbered and not sent", c.manager, on(managerToChain, "send record"), ""},
		{"records are sent", c.manager, on(managerToChain, "send record"), queued},
		{"a payment is verified and not claimed", c.worker, on(workerToFacilitator, "verify"), `"isValid":true`},
		{"a reply is stored and not settled", c.worker, on(workerToFacilitator, "settle"), ""},
		{"a payment is settled and its claim open", c.worker, on(workerToFacilitator, "settle"), `"success":true`},
		{"a sub-hire is paid in mid-job", c.worker, message{workerToFacilitator, "settle", true}, `"success":true`},
		{"a settlement is signed and not sent", c.facilitator, on(facilitatorToChain, "send transfer"), ""},
		{"a settlement is sent", c.facilitator, on(facilitatorToChain, "send transfer"), queued},
		{"a settlement is queued", c.chain, on(facilitatorToChain, "send transfer"), queued},
		{"a settlement has just landed", c.chain, on(facilitatorToChain, "getTransaction"), landed},

		{"escrow: a lock is stored and not sent", c.manager, on(managerToStudio, "lock"), ""},
		{"escrow: a price is locked and not booked", c.manager, on(managerToStudio, "lock"), `"locked"`},
		{"escrow: a result is on its way", c.manager, on(managerToStudio, "poll"), `"reply"`},
		{"escrow: a dispute is signed and not sent", c.manager, on(managerToChain, "send dispute"), ""},
		{"escrow: a dispute is sent", c.manager, on(managerToChain, "send dispute"), queued},
		{"escrow: an acceptance is sent", c.manager, on(managerToChain, "send accept"), queued},
		{"escrow: a job is claimed and not locked", c.studio, on(studioToChain, "send lock"), ""},
		{"escrow: a lock is sent", c.studio, on(studioToChain, "send lock"), queued},
		{"escrow: a job is done and not stored", c.studio, on(studioToService, "job"), output},
		{"escrow: a result is stored and not delivered", c.studio, on(studioToChain, "send deliver"), ""},
		{"escrow: a delivery is sent", c.studio, on(studioToChain, "send deliver"), queued},
		{"escrow: a failure is stored and not refunded", c.studio, on(studioToChain, "send refund"), ""},
		{"escrow: a delivery is queued", c.chain, on(studioToChain, "send deliver"), queued},
		{"escrow: a ruling is sent", c.worker, on(workerToChain, "send rule"), queued},

		{"channel: a deposit is stored and not sent", c.manager, on(managerToChain, "send deposit"), ""},
		{"channel: a deposit is sent", c.manager, on(managerToChain, "send deposit"), queued},
		{"channel: an order is stored and not sent", c.manager, on(managerToWorker, "order"), ""},
		{"channel: a reply is on its way", c.manager, on(managerToWorker, "order"), anyReply},
		{"channel: a total is stored and not sent", c.manager, on(managerToWorker, "voucher"), ""},
		{"channel: a voucher is being cashed", c.manager, on(managerToChain, "send cash"), queued},
		{"channel: a job is done on credit", c.worker, on(managerToWorker, "order"), anyReply},
		{"channel: a voucher is on its way", c.worker, on(managerToWorker, "voucher"), ""},
	}
	chosen := regexp.MustCompile(*pointsFlag)
	if *pointsFlag == "" && *lengthFlag == 0 {
		chosen = regexp.MustCompile(`a paid reply|its claim open|a lock is sent|a reply is on its way`)
	}
	return slices.DeleteFunc(all, func(point crashPoint) bool { return !chosen.MatchString(point.what) })
}

// trap is a crash point that waits for its message.
type trap struct {
	crashPoint
	sprung atomic.Bool
}

func (t *trap) catch(m message) (fault faultproxy.Fault, caught bool) {
	switch {
	case t == nil || m != t.on || t.sprung.Load():
		return fault, false
	case t.reply == "":
		return faultproxy.Fault{DropRequest: true}, t.spring()
	}
	return faultproxy.Fault{Rewrite: func(reply *faultproxy.Reply) {
		if bytes.Contains(reply.Body, []byte(t.reply)) {
			t.spring()
		}
	}}, true
}

func (t *trap) spring() bool {
	run := t.victim.current.Load() // Taken first, so that the kill cannot hit the next life.
	if t.sprung.Swap(true) {
		return false
	}
	t.victim.end(run)
	return true
}

// crashUntil makes rounds of every crash point and a few random kills, spread over the hires, until there are enough of both.
func (c *cluster) crashUntil(hires, kills int) error {
	const randomPerRound = 2
	random := dice(c.seed, crashStream)
	keepPace := func() {
		c.awaitHires(hires * min(c.kills(), kills) / max(kills, 1))
	}
	for {
		points := c.crashPoints()
		for _, turn := range random.Perm(len(points) + randomPerRound) {
			if keepPace(); turn >= len(points) {
				c.crashAtRandom(random)
			} else if err := c.crashAt(points[turn]); err != nil {
				return err
			}
		}
		if c.kills() >= kills {
			c.awaitHires(hires)
			return nil
		}
	}
}

// crashFor spreads kills evenly over a time. Each waits for its crash point until the next is due, and then comes anyway.
func (c *cluster) crashFor(length time.Duration, kills int) {
	random, points, began := dice(c.seed, crashStream), c.crashPoints(), time.Now()
	isDue := func(kill int) bool { return time.Since(began) >= length*time.Duration(kill)/time.Duration(kills) }
	turns, hit := 0, map[string]int{}
	for ; time.Since(began) < length; turns++ {
		await(c.t, "the time for a kill", func() bool { return isDue(c.kills()) })
		if turns%10 == 9 {
			c.crashAtRandom(random)
		} else if point, next := pickPoint(random, points), c.kills()+1; c.crashWhen(point, func() bool { return isDue(next) }) {
			hit[point.what]++
		}
		if turns%30 == 0 {
			c.t.Logf("%s: %d hires, %d kills", time.Since(began).Round(time.Second), c.wire.count.Load(), c.kills())
		}
	}
	atPoints := 0
	for _, count := range hit {
		atPoints += count
	}
	c.t.Logf("%d kills came at a crash point, and %d of the %d points had one", atPoints, len(hit), len(points))
}

// pickPoint gives each victim the same chance, or the manager, which has most points, would seldom be up.
func pickPoint(random *rand.Rand, points []crashPoint) crashPoint {
	var victims []*process
	for _, point := range points {
		if !slices.Contains(victims, point.victim) {
			victims = append(victims, point.victim)
		}
	}
	victim := victims[random.IntN(len(victims))]
	its := slices.DeleteFunc(slices.Clone(points), func(point crashPoint) bool { return point.victim != victim })
	return its[random.IntN(len(its))]
}

func (c *cluster) awaitHires(count int) {
	for sent := c.wire.count.Load(); sent < int64(count); sent = c.wire.count.Load() {
		await(c.t, "another hire", func() bool { return c.wire.count.Load() > sent })
	}
}

func (c *cluster) crashAt(point crashPoint) error {
	// The rarest point comes about once in 50 hires.
	const hiresToWait = 1000
	limit := c.wire.count.Load() + hiresToWait
	if !c.crashWhen(point, func() bool { return c.harmed.Load() || c.wire.count.Load() > limit }) {
		return fmt.Errorf("the run ended with no moment when %s", point.what)
	}
	return nil
}

// crashWhen kills the point's victim at its moment, or else once it is too late, and starts it again.
func (c *cluster) crashWhen(point crashPoint, tooLate func() bool) (atPoint bool) {
	set := &trap{crashPoint: point}
	c.trap.Store(set)
	await(c.t, "the moment when "+point.what, func() bool { return set.sprung.Load() || tooLate() })
	atPoint = set.sprung.Swap(true)
	point.victim.kill()
	point.victim.start()
	point.victim.awaitHealth()
	return atPoint
}

// crashAtRandom kills any of the processes, or all, and may kill one again while it recovers.
func (c *cluster) crashAtRandom(random *rand.Rand) {
	moment := func() { time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond) }
	all := c.processes()
	sure := all[random.IntN(len(all))]
	victims := slices.DeleteFunc(all, func(p *process) bool { return random.IntN(3) > 0 && p != sure })
	moment()
	for _, victim := range victims {
		victim.kill()
	}
	for _, victim := range victims {
		if victim.start(); random.IntN(3) == 0 {
			moment()
			victim.kill()
			victim.start()
		}
		victim.awaitHealth()
	}
}

func (c *cluster) kills() (total int) {
	for _, p := range c.processes() {
		total += int(p.kills.Load())
	}
	return total
}

func (c *cluster) killSummary() string {
	var each []string
	for _, p := range c.processes() {
		each = append(each, fmt.Sprintf("%s %d", p.name, p.kills.Load()))
	}
	return fmt.Sprintf("%d kills (%s)", c.kills(), strings.Join(each, ", "))
}
