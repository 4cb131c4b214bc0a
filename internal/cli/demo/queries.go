package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/ctxsync"
)

const (
	askEvery = time.Second
	// stopGrace is how long the last query may go on after the demo is stopped.
	stopGrace = 3 * time.Second
)

var reviews = []string{
	"The launch went brilliantly",
	"The battery died after a day and support never answered",
	"Quarterly profits fell sharply",
	"Setup was quick and the screen is lovely",
	"The parcel arrives on Tuesday",
	"Costs fell while sales doubled",
	"I expected more, and the hinge already feels flimsy",
}

var documents = []string{
	"The town's new tram line opened on Monday after four years of work. It links the harbour to the university in " +
		"eighteen minutes. Shop owners along the route report a welcome rise in trade. The line cost less than its " +
		"budget. A second branch, to the airport, is planned for next spring.",
	"A dry summer has cut the valley's olive harvest by a third. Mills are running two days a week. Growers fear " +
		"heavy losses, and prices for oil have risen sharply. The co-operative has asked for help with irrigation. " +
		"Forecasters expect rain to return in November.",
}

// questions work offline. Between them they show single jobs, parallel steps, chained steps and sub-hires.
var questions = []func() wire.Query{
	func() wire.Query {
		return wire.Query{Query: fmt.Sprintf("What is %d * %d?", 12+rand.IntN(900), 3+rand.IntN(90))}
	},
	func() wire.Query {
		return wire.Query{Query: fmt.Sprintf("What is %d%% of %d, and what is the sentiment of '%s'?", 5+rand.IntN(40), 100+rand.IntN(9000), pick(reviews))}
	},
	func() wire.Query { return wire.Query{Query: "Research this document", Text: pick(documents)} },
	sentimentQuestion,
	func() wire.Query {
		return wire.Query{Query: "Summarize this in two sentences, then give the sentiment of the summary", Text: pick(documents)}
	},
	func() wire.Query {
		return wire.Query{Query: fmt.Sprintf("What is the square root of %d?", 2+rand.IntN(900))}
	},
}

func sentimentQuestion() wire.Query {
	return wire.Query{Query: fmt.Sprintf("What is the sentiment of '%s'?", pick(reviews))}
}

func pick(texts []string) string {
	return texts[rand.IntN(len(texts))]
}

func (d *demo) keepAsking(ctx context.Context) {
	for turn := 0; ctx.Err() == nil; turn++ {
		if _, err := d.ask(ctx, questions[turn%len(questions)]()); err != nil && ctx.Err() == nil {
			d.Log.Warn("a query of the demo failed", "error", err)
		}
		_ = ctxsync.Sleep(ctx, askEvery)
	}
}

func (d *demo) ask(ctx context.Context, query wire.Query) (session.Session, error) {
	query.Share = true // Or only the built-in workers would get the documents, and would soon lead for good.
	id, err := d.Node.Submit(ctx, "", query)
	if err != nil {
		return session.Session{}, err
	}
	following, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()
	return d.Node.Follow(following, id, 0, func(session.Event) {})
}
