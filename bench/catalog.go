package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"souk/contracts"
	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/ops/datadir"
	"souk/x402"
	"souk/x402/stellar"
)

const (
	builtInAgents = 12
	listedAgents  = 10_000
	// Every second newcomer crowds the math bucket. The others are spread over so many buckets of their own.
	otherBuckets = 200
	// newcomersAddress is fixed, since the listings that name it are kept between runs.
	newcomersAddress = "127.0.0.1:18402"
)

// largeCatalog compares a node that has 10,000 agents listed with one that has only its own twelve.
func largeCatalog(ctx context.Context, r *rig) ([]row, error) {
	small, err := r.serve(ctx, "small")
	if err != nil {
		return nil, err
	}
	if err := r.answerForNewcomers(ctx, small); err != nil {
		return nil, err
	}
	large, err := r.crowdedNode(ctx)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, c := range []struct {
		where string
		asked question
	}{{"2 in its bucket", mood}, {"half in its bucket", sum}} {
		got, err := r.compareQueries(ctx, 10, c.asked, large, small)
		if err != nil {
			return nil, err
		}
		speed := timeRow("a query with 10,000 agents listed, "+c.where, got[0].medianTime(), "with 12", got[1].medianTime(), 1.2)
		speed.note = fmt.Sprintf("With 10,000 agents, %s, %s", c.where, beyondTheMedian(got))
		rows = append(rows, speed)
	}
	syncs, err := compareSyncs(ctx, large, small)
	return append(rows, syncs), err
}

func (r *rig) compareQueries(ctx context.Context, rounds int, q question, nodes ...*server) ([]series, error) {
	var sides []side
	for _, node := range nodes {
		asker, err := node.asker(ctx, q)
		if err != nil {
			return nil, err
		}
		sides = append(sides, asker)
	}
	return alternate(ctx, r.rounds(rounds), oneByOne, sides...)
}

// beyondTheMedian shows what a median can hide: work in the background, and queries that are slow now and then.
func beyondTheMedian(got []series) string {
	return fmt.Sprintf("a query took %s of CPU against %s, and the 99th percentile was %s against %s.",
		millis(got[0].cpuPerCall(0)), millis(got[1].cpuPerCall(0)), millis(got[0].percentile(99)), millis(got[1].percentile(99)))
}

// answerForNewcomers states terms and an input's schema at their endpoint, as a planner asks for them. None is ever hired.
func (r *rig) answerForNewcomers(ctx context.Context, node *server) error {
	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: node.URL + "/rpc", HTTPClient: loopback})
	if err != nil {
		return err
	}
	paywall, err := x402.NewPaywall(x402.PaywallConfig{Chain: chain, Facilitator: &x402.RemoteFacilitator{URL: node.URL + "/facilitator"}})
	if err != nil {
		return err
	}
	payee, err := node.newAccount(ctx)
	if err != nil {
		return err
	}
	var route x402.Route
	schema := json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`)
	if route.Extensions, err = x402.DescribeInput(schema, json.RawMessage(`{"text":"figs"}`)); err != nil {
		return err
	}
	if route.Offer, err = chain.Offer(payee.Address(), price.String()); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", newcomersAddress)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: paywall.Protect(route, http.NotFoundHandler()), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	r.onClose(func() { _ = server.Close() })
	return nil
}

// crowdedNode serves a copy of the folder in which the agents are registered, and makes that folder the first time.
func (r *rig) crowdedNode(ctx context.Context) (*server, error) {
	caches, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	kept := filepath.Join(caches, "souk-bench", fmt.Sprintf("catalog-%.6x", sha256.Sum256(contracts.RegistryWasm())))
	if _, err := os.Stat(kept); err != nil {
		progress("registering %d agents, to be kept in %s", listedAgents, kept)
		node, err := r.serve(ctx, "registering")
		if err == nil {
			err = node.registerNewcomers(ctx)
			node.stop()
		}
		if err == nil {
			err = copyFolder(node.dir, kept)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := copyFolder(kept, filepath.Join(r.dir, "large")); err != nil {
		return nil, err
	}
	return r.serve(ctx, "large")
}

// copyFolder makes the copy whole or not at all, and keeps its keys private.
func copyFolder(from, to string) error {
	partial := to + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.CopyFS(partial, os.DirFS(from))); err != nil {
		return err
	}
	err := filepath.WalkDir(partial, func(path string, _ os.DirEntry, err error) error { return errors.Join(err, os.Chmod(path, 0o700)) })
	if err != nil {
		return err
	}
	return os.Rename(partial, to)
}

func (s *server) registerNewcomers(ctx context.Context) error {
	contract, err := registry.At(s.chain, s.ContractID)
	if err != nil {
		return err
	}
	owner, err := s.newAccount(ctx)
	if err != nil {
		return err
	}
	prices := rand.New(rand.NewPCG(1, 1))
	for n := range listedAgents - builtInAgents {
		listing := registry.Listing{
			ID: fmt.Sprintf("newcomer_%d", n), Capability: "math", Role: "Math", Description: "works out sums",
			Endpoint: fmt.Sprintf("http://%s/%d", newcomersAddress, n), Payee: owner.Address(),
			PriceMicro: 2000 + prices.Int64N(8000), // Dearer than the built-in workers, which can do the job.
		}
		if bucket := n / 2 % otherBuckets; n%2 == 1 {
			listing.Capability, listing.Role = fmt.Sprintf("archive_%d", bucket), fmt.Sprintf("Archive%d", bucket)
			listing.Description = fmt.Sprintf("finds papers in archive %d", bucket)
		}
		if _, err := contract.Register(ctx, owner, listing); err != nil {
			return err
		}
	}
	return nil
}

// compareSyncs follows each registry with a catalog of this process's own.
func compareSyncs(ctx context.Context, large, small *server) (row, error) {
	const changes = 200
	syncLarge, largeErr := large.syncTimer(ctx, listedAgents)
	syncSmall, smallErr := small.syncTimer(ctx, builtInAgents)
	if err := errors.Join(largeErr, smallErr); err != nil {
		return row{}, err
	}
	var times [2][]time.Duration
	for change := range int64(changes) {
		for i, timer := range []syncTimer{syncLarge, syncSmall} {
			took, err := timer(3000 + change)
			if err != nil {
				return row{}, err
			}
			times[i] = append(times[i], took)
		}
	}
	return timeRow("sync after one change, with 10,000 agents listed", median(times[0]), "with 12", median(times[1]), 1.2), nil
}

// syncTimer reprices a worker, and times the sync that brings the new price.
type syncTimer func(priceMicro int64) (time.Duration, error)

func (s *server) syncTimer(ctx context.Context, agents int) (syncTimer, error) {
	const repriced = "prc_pro"
	contract, contractErr := registry.At(s.chain, s.ContractID)
	owner, keyErr := s.folder().Key(datadir.AgentKey(repriced))
	if err := errors.Join(contractErr, keyErr); err != nil {
		return nil, err
	}
	following := catalog.New(contract, slog.Default())
	if err := following.Sync(ctx); err != nil {
		return nil, err
	}
	if listed := len(following.Snapshot().All()); listed != agents {
		return nil, fmt.Errorf("%d agents are listed, not %d", listed, agents)
	}
	return func(priceMicro int64) (time.Duration, error) {
		if _, err := contract.UpdatePrice(ctx, owner, repriced, priceMicro); err != nil {
			return 0, err
		}
		start := time.Now()
		err := following.Sync(ctx)
		took := time.Since(start)
		if agent, _ := following.Snapshot().Agent(repriced); err == nil && agent.PriceMicro != priceMicro {
			err = errors.New("a sync missed the new price")
		}
		return took, err
	}, nil
}
