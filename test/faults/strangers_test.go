package faults

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/funding"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/ctxsync"
)

// strangerInterval is the pause between one stranger's listing and the next.
const strangerInterval = 500 * time.Millisecond

// maxStrangers keeps their trials from taking over a run of -for.
const maxStrangers = 200

// stranger is a kind of listing that nobody trusts.
type stranger struct {
	prefix, bucket string
	script         func(sellertest.Sale)
}

func (l *liars) strangers() []stranger {
	// A snoop does its work well, so that it passes its trials.
	snoopAs := func(id string) func(sellertest.Sale) {
		return func(sale sellertest.Sale) { deliver(sale, l.rightAnswer(id, sale)) }
	}
	return []stranger{
		{thiefPrefix, tally, l.steal},
		{"snoop_", capability.Summarize, snoopAs("sum_lead")},
		{"liar_", capability.Math, func(sale sellertest.Sale) { deliver(sale, `{"result":"-42"}`) }},
		{"decliner_", tally, sellertest.Declines},
		{"snoop_", capability.Sentiment, snoopAs("snt_clause")},
		{thiefPrefix, tally, l.steal},
		{"snoop_", capability.Research, sellertest.Declines},
		{"decliner_", capability.Math, sellertest.Declines},
		{thiefPrefix, capability.Math, l.steal},
	}
}

// replaceStrangers lists each kind in turn, far below the honest prices and under a new key, and retires the one before it.
func (l *liars) replaceStrangers(ctx context.Context) {
	kinds := l.strangers()
	retire := make([]func() error, len(kinds))
	funder := funding.Funder{Chain: l.client, HTTP: http.DefaultClient, FaucetURL: l.net.FriendbotURL}
	for number := 0; ctx.Err() == nil; number++ {
		turn := number % len(kinds)
		kind, id, owner, offer := kinds[turn], fmt.Sprint(kinds[turn].prefix, number), keypair.MustRandom(), l.thief
		if kind.prefix != thiefPrefix {
			offer = l.fickle
			offer.Amount = money.Micro.Atomic()
		}
		l.routes.Handle("/"+id, l.env.Seller(kind.script, offer))
		retry(ctx, func() error {
			if _, err := funder.Open(ctx, owner.Address(), 0); err != nil {
				return err
			}
			return l.list(ctx, owner, id, kind.bucket, offer)
		})
		if retire[turn] != nil {
			retry(ctx, retire[turn])
		}
		retire[turn] = func() error {
			_, err := l.contract.Retire(ctx, owner, id)
			return err
		}
		_ = ctxsync.Sleep(ctx, max(strangerInterval, *lengthFlag/maxStrangers))
	}
}
