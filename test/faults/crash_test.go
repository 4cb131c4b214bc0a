package faults

import (
	"bytes"
	"fmt"
	"math/rand/v2"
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
func (c *cluster) crashPoints() []crashPoint {
	const anyReply, output, queued, landed = "{", `"result"`, `"PENDING"`, `"SUCCESS"`
	on := func(link link, name string) message { return message{link: link, name: name} }
	return []crashPoint{
		{"a query is accepted", c.manager, on(userToManager, "query"), "sessionId"},
		{"a payment is being signed", c.manager, on(managerToWorker, "ask"), anyReply},
		{"a payment is stored and not sent", c.manager, on(managerToWorker, "pay"), ""},
		{"a paid reply is on its way", c.manager, on(managerToWorker, "pay"), output},
		{"a payment is confirmed and not booked", c.manager, on(managerToChain, "getTransaction"), landed},
		{"a void is stored and not sent", c.manager, on(managerToChain, "send transfer"), ""},
		{"a void is sent", c.manager, on(managerToChain, "send transfer"), queued},
		{"records are numbered and not sent", c.manager, on(managerToChain, "send record_job_result"), ""},
		{"records are sent", c.manager, on(managerToChain, "send record_job_result"), queued},
		{"a payment is verified and not claimed", c.worker, on(workerToFacilitator, "verify"), `"isValid":true`},
		{"a reply is stored and not settled", c.worker, on(workerToFacilitator, "settle"), ""},
		{"a payment is settled and its claim open", c.worker, on(workerToFacilitator, "settle"), `"success":true`},
		{"a sub-hire is paid in mid-job", c.worker, message{workerToFacilitator, "settle", true}, `"success":true`},
		{"a settlement is signed and not sent", c.facilitator, on(facilitatorToChain, "send transfer"), ""},
		{"a settlement is sent", c.facilitator, on(facilitatorToChain, "send transfer"), queued},
		{"a settlement is queued", c.chain, on(facilitatorToChain, "send transfer"), queued},
		{"a settlement has just landed", c.chain, on(facilitatorToChain, "getTransaction"), landed},
	}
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

func (c *cluster) awaitHires(count int) {
	for sent := c.wire.count.Load(); sent < int64(count); sent = c.wire.count.Load() {
		await(c.t, "another hire", func() bool { return c.wire.count.Load() > sent })
	}
}

func (c *cluster) crashAt(point crashPoint) error {
	// The rarest point comes about once in 30 hires.
	const hiresToWait = 600
	set, limit := &trap{crashPoint: point}, c.wire.count.Load()+hiresToWait
	c.trap.Store(set)
	await(c.t, "the moment when "+point.what, func() bool {
		return set.sprung.Load() || c.harmed.Load() || c.wire.count.Load() > limit
	})
	if !set.sprung.Swap(true) {
		return fmt.Errorf("the run ended with no moment when %s", point.what)
	}
	point.victim.kill()
	point.victim.start()
	point.victim.awaitHealth()
	return nil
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
