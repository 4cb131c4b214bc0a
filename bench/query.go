package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/ops/datadir"
	"souk/x402"
	"souk/x402/stellar"
)

// question is a query of one step, and the worker that must win it.
type question struct {
	query, worker string
}

var (
	sum  = question{"What is 17 * 23?", mathWorker}
	mood = question{"What is the sentiment of 'The launch went brilliantly'?", "snt_clause"}

	// oneByOne is a round of single calls.
	oneByOne = load{Callers: 1, Calls: 50, Length: time.Minute}
)

// wholeQuery compares a query with a paid call to the worker that it hires, on the same node.
func wholeQuery(ctx context.Context, r *rig) ([]row, error) {
	node, err := r.serve(ctx, "node")
	if err != nil {
		return nil, err
	}
	queries, err := node.asker(ctx, sum)
	if err != nil {
		return nil, err
	}
	stored, err := r.exactBuyer(ctx, node, node, stellar.Config{RPCURL: node.URL + "/rpc", HTTPClient: loopback})
	if err != nil {
		return nil, err
	}
	unstored, err := node.plainBuyer(ctx)
	if err != nil {
		return nil, err
	}
	got, err := alternate(ctx, r.rounds(10), oneByOne, queries, stored, unstored)
	if err != nil {
		return nil, err
	}
	result := timeRow("a whole query of one step", got[0].medianTime(), "one paid call", got[1].medianTime(), 2)
	result.note = fmt.Sprintf("A query took %s of the node's CPU, its record included. A paid call whose buyer stores and confirms nothing took %s.",
		millis(got[0].cpuPerCall(0)), millis(got[2].medianTime()))
	return []row{result}, nil
}

// ask does what souk ask does: it submits a query, and follows its events to the answer.
func (s *server) ask(ctx context.Context, query string) (session.Session, error) {
	id, err := s.api.Submit(ctx, "", wire.Query{Query: query})
	if err != nil {
		return session.Session{}, err
	}
	answered, err := s.api.Follow(ctx, id, 0, func(session.Event) {})
	if err == nil && answered.Status != session.Done {
		err = fmt.Errorf("%q is %s: %s", query, answered.Status, answered.Answer)
	}
	return answered, err
}

func (s *server) asker(ctx context.Context, q question) (side, error) {
	wallet, err := s.folder().Key(datadir.ManagerKey)
	if err != nil {
		return side{}, err
	}
	worker, err := s.listing(ctx, s, q.worker)
	ask := func(ctx context.Context) error {
		_, err := s.ask(ctx, q.query)
		return err
	}
	return side{name: "queries", round: repeat(ask), chain: s.chain, payer: wallet.Address(), payee: worker.Payee, pids: []int{s.pid}}, err
}

// plainBuyer buys from the math worker with the x402 library's client, which takes the seller's word.
func (s *server) plainBuyer(ctx context.Context) (side, error) {
	wallet, err := s.newAccount(ctx)
	if err != nil {
		return side{}, err
	}
	worker, err := s.listing(ctx, s, mathWorker)
	if err != nil {
		return side{}, err
	}
	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: s.URL + "/rpc", HTTPClient: loopback})
	if err != nil {
		return side{}, err
	}
	paying := &http.Client{Transport: &x402.Transport{Payer: chain.Payer(wallet), MaxAmount: int64(price), Base: loopback.Transport}}
	buy := func(context.Context) error {
		response, err := paying.Post(worker.Endpoint, "application/json", strings.NewReader(mathInput))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if _, err = io.Copy(io.Discard, response.Body); err == nil && response.StatusCode != http.StatusOK {
			err = fmt.Errorf("the worker answered %s", response.Status)
		}
		return err
	}
	return side{name: "plain paid calls", round: repeat(buy), chain: s.chain, payer: wallet.Address(), payee: worker.Payee}, nil
}
