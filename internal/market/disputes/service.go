// Package disputes is a data folder's part in disputes over money in escrow: it lists them with their evidence, concedes
// as the seller, and decides as the arbiter. It stores nothing, since the chain has the jobs and the sellers the evidence.
package disputes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/stellar/go-stellar-sdk/keypair"
	"golang.org/x/sync/errgroup"

	"souk/internal/chain/custody"
	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/x402/escrow"
	"souk/x402/stellar"
)

const (
	// shortestID is how much of an id names a dispute.
	shortestID = 8
	// maxExamined bounds the disputes of one list whose sellers are asked for evidence, and sellersAtOnce those requests.
	maxExamined, sellersAtOnce = 100, 8
)

// The errors that are the caller's to mend.
var (
	ErrNotFound = errors.New("this folder has a part in no open dispute with that id")
	ErrRefused  = errors.New("the dispute cannot be ended so")
)

// Config is what a Service works with.
type Config struct {
	Chain *stellar.Chain
	// Via pays the network's fees. If it is nil, the account that signs does.
	Via      *stellar.Channels
	Registry *registry.Contract
	Catalog  *catalog.Catalog
	// Keys gives the folder's keys by their addresses.
	Keys func() (map[string]*keypair.Full, error)
	// HTTP calls sellers, so it must guard addresses.
	HTTP *http.Client
	Log  *slog.Logger
}

// Service is safe for concurrent use.
type Service struct {
	cfg Config

	mu       sync.Mutex
	contract *custody.Escrow
	// disputed are all of the contract's disputed jobs, as of the ledger next.
	disputed map[custody.Hash]custody.Job
	next     uint32
}

// New makes a Service, which reads the chain when it is first used.
func New(cfg Config) *Service {
	return &Service{cfg: cfg, disputed: map[custody.Hash]custody.Job{}}
}

// dispute is a job with the folder's keys in it. Those that it does not have are nil.
type dispute struct {
	custody.Job
	buyer, seller, arbiter *keypair.Full
}

// catchUp reads the contract's new events, at first all that the RPC server has, and gives the disputed jobs.
func (s *Service) catchUp(ctx context.Context) (*custody.Escrow, []custody.Job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.contract == nil {
		addresses, err := s.cfg.Registry.PaymentContracts(ctx)
		if errors.Is(err, registry.ErrNoPaymentContracts) {
			return nil, nil, nil
		} else if err != nil {
			return nil, nil, err
		}
		if s.contract, err = custody.EscrowAt(s.cfg.Chain.Client(), addresses.Escrow, nil); err != nil {
			return nil, nil, err
		}
	}
	_, last, err := s.contract.Changes(ctx, s.next, nil, func(change custody.Change[custody.Job]) error {
		if job := change.After; job.State == custody.Disputed {
			s.disputed[job.ID] = job
		} else {
			delete(s.disputed, job.ID)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	s.next = last
	return s.contract, slices.Collect(maps.Values(s.disputed)), nil
}

// as gives the contract for one key's calls. A dispute has been found, so catchUp has set it.
func (s *Service) as(key *keypair.Full) (*escrow.Contract, error) {
	return escrow.At(s.cfg.Chain, s.contract.Address(), cmp.Or(s.cfg.Via, s.cfg.Chain.Channels(key)))
}

// open gives the disputes in which the folder has a part, the most urgent first.
func (s *Service) open(ctx context.Context) (ours []dispute, err error) {
	_, jobs, err := s.catchUp(ctx)
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	keys, err := s.cfg.Keys()
	for _, job := range jobs {
		if one := withKeys(job, keys); len(one.roles()) > 0 {
			ours = append(ours, one)
		}
	}
	slices.SortFunc(ours, func(a, b dispute) int { return a.Deadline.Compare(b.Deadline) })
	return ours, err
}

func withKeys(job custody.Job, keys map[string]*keypair.Full) dispute {
	return dispute{job, keys[job.Terms.Buyer], keys[job.Terms.Seller], keys[job.Terms.Arbiter]}
}

func (d dispute) roles() (roles []string) {
	names := []string{wire.AsBuyer, wire.AsSeller, wire.AsArbiter}
	for i, key := range []*keypair.Full{d.buyer, d.seller, d.arbiter} {
		if key != nil {
			roles = append(roles, names[i])
		}
	}
	return roles
}

func (d dispute) show() wire.EscrowDispute {
	return wire.EscrowDispute{
		ID: d.ID.String(), Roles: d.roles(), State: string(d.State), Buyer: d.Terms.Buyer, Seller: d.Terms.Seller, Payee: d.Terms.Payee,
		Arbiter: d.Terms.Arbiter, Amount: money.Amount(d.Terms.Amount), Deadline: d.Deadline.UTC(), Hash: d.Result.String(),
		Refunded: money.Amount(d.Refund),
	}
}

// find takes the start of an open dispute's id, or the whole id of any job in which the folder has a part.
func (s *Service) find(ctx context.Context, id string) (dispute, error) {
	open, err := s.open(ctx)
	if err != nil {
		return dispute{}, err
	}
	open = slices.DeleteFunc(open, func(d dispute) bool { return !strings.HasPrefix(d.ID.String(), strings.ToLower(id)) })
	if len(open) == 1 && len(id) >= shortestID {
		return open[0], nil
	} else if len(open) > 0 {
		return dispute{}, fmt.Errorf("%w: give more of its id", ErrRefused)
	}
	contract, _, err := s.catchUp(ctx)
	var whole custody.Hash
	if err != nil || contract == nil || whole.UnmarshalText([]byte(id)) != nil {
		return dispute{}, cmp.Or(err, ErrNotFound)
	}
	job, err := contract.Get(ctx, whole)
	if err != nil && !errors.Is(err, custody.ErrNotFound) {
		return dispute{}, err
	}
	keys, err := s.cfg.Keys()
	found := withKeys(job, keys)
	if err == nil && len(found.roles()) == 0 {
		err = ErrNotFound
	}
	return found, err
}

// List gives the open disputes, with the start of their evidence.
func (s *Service) List(ctx context.Context) (wire.EscrowDisputes, error) {
	open, err := s.open(ctx)
	list := wire.EscrowDisputes{Disputes: make([]wire.EscrowDispute, len(open))}
	var group errgroup.Group
	group.SetLimit(sellersAtOnce)
	for i, d := range open {
		if list.Disputes[i] = d.show(); i < maxExamined {
			group.Go(func() error {
				s.examine(ctx, d).addTo(&list.Disputes[i], listedBytes)
				return nil
			})
		}
	}
	return list, errors.Join(err, group.Wait())
}

// Show gives one dispute with all of its evidence.
func (s *Service) Show(ctx context.Context, id string) (wire.EscrowDispute, error) {
	d, err := s.find(ctx, id)
	if err != nil {
		return wire.EscrowDispute{}, err
	}
	shown := d.show()
	if d.State == custody.Disputed {
		found := s.examine(ctx, d)
		found.addTo(&shown, shownBytes)
		shown.Reply = found.reply
	}
	return shown, nil
}

// Concede gives the buyer the whole price back. A repeat with the whole id changes nothing.
func (s *Service) Concede(ctx context.Context, id string) (wire.EscrowDispute, error) {
	d, err := s.find(ctx, id)
	switch {
	case err != nil:
		return wire.EscrowDispute{}, err
	case d.seller == nil:
		return wire.EscrowDispute{}, fmt.Errorf("%w: only its seller can concede, and this folder has no key for %s", ErrRefused, d.Terms.Seller)
	case d.State == custody.Conceded:
		return d.show(), nil
	}
	contract, err := s.as(d.seller)
	if err != nil {
		return wire.EscrowDispute{}, err
	}
	return d.ended(contract.Refund(ctx, d.seller, d.ID))
}

// Decide gives the buyer a refund, and the seller the rest. A repeat with the whole id changes nothing.
func (s *Service) Decide(ctx context.Context, id string, refund money.Amount) (wire.EscrowDispute, error) {
	d, err := s.find(ctx, id)
	switch {
	case err != nil:
		return wire.EscrowDispute{}, err
	case d.arbiter == nil:
		return wire.EscrowDispute{}, fmt.Errorf("%w: only its arbiter can decide, and this folder has no key for %s", ErrRefused, d.Terms.Arbiter)
	case int64(refund) > d.Terms.Amount:
		return wire.EscrowDispute{}, fmt.Errorf("%w: the refund is at most the price, %s USDC", ErrRefused, money.Amount(d.Terms.Amount))
	case d.State == custody.Ruled && d.Refund == int64(refund):
		return d.show(), nil
	}
	contract, err := s.as(d.arbiter)
	if err != nil {
		return wire.EscrowDispute{}, err
	}
	return d.ended(contract.Rule(ctx, d.arbiter, d.ID, int64(refund)))
}

func (d dispute) ended(change custody.Change[custody.Job], err error) (wire.EscrowDispute, error) {
	switch {
	case errors.Is(err, custody.ErrWrongState):
		return wire.EscrowDispute{}, fmt.Errorf("%w: it is not open", ErrRefused)
	case errors.Is(err, custody.ErrTooLate):
		return wire.EscrowDispute{}, fmt.Errorf("%w: the time for a ruling has passed, so it is split in half", ErrRefused)
	}
	d.Job = change.After
	shown := d.show()
	shown.Tx = change.Tx
	return shown, err
}
