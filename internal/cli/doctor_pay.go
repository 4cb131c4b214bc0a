package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"souk/internal/audit/transfer"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/platform/ctxsync"
)

// The job that doctor --pay buys, and the most that it pays.
const probeQuery, probeAnswer, probeBudget = "17 * 23", "391", `"0.01"`

// checkRoundTrip asks as souk ask does, and then has the chain confirm the payment. It stops at the step that fails.
func (a *app) checkRoundTrip(ctx context.Context) []wire.Check {
	began := time.Now()
	var ended session.Session
	err := a.ask(ctx, "", wire.Query{Query: probeQuery, Budget: json.RawMessage(probeBudget)}, func(s session.Session, _ wire.Network) { ended = s })
	if ended.ID == "" {
		return []wire.Check{wire.Faulty("set-up", err, "mend that and run this again; it goes on where it stopped")}
	}
	checks := []wire.Check{wire.Passed("set-up", "the accounts, the registry and the workers are ready")}
	if len(ended.Steps) == 0 || len(ended.Steps[0].Hires) == 0 {
		return append(checks, wire.Faulty("hire", ended.Answer, "see that the wallet has USDC, and that souk agents lists one for math"))
	}
	hire := ended.Steps[0].Hires[len(ended.Steps[0].Hires)-1]
	checks = append(checks, wire.Passed("hire", "%s, for %s USDC", hire.Agent, hire.Price))
	switch {
	case hire.Channel != nil && hire.Status == session.HirePaid && strings.Contains(ended.Answer, probeAnswer):
		return append(checks, wire.Passed("payment", "signed in the channel %s, so no transfer was tried", hire.Channel.ID))
	case hire.Tx == "":
		return append(checks, wire.Faulty("payment", cmp.Or(hire.Reason, ended.Answer), "check --facilitator-url and --rpc-url; --verbose logs each step"))
	case !strings.Contains(ended.Answer, probeAnswer):
		return append(checks, wire.Faulty("answer", ended.Answer, "the worker is at fault, and not the network"))
	}
	checks = append(checks, wire.Passed("payment", "settled in %s", hire.Tx),
		wire.Passed("answer", "%s is %s, after %s in all", probeQuery, probeAnswer, time.Since(began).Round(100*time.Millisecond)))
	err = a.useChain(ctx, config.Wallet, func(ctx context.Context, chain chainAccess) error {
		var result stellarrpc.Result
		err := ctxsync.Retry(ctx, ctxsync.Doubling(100*time.Millisecond, 2*time.Second), func() (again bool, err error) {
			result, err = chain.Chain.Transaction(ctx, hire.Tx)
			return errors.Is(err, stellarrpc.ErrNotFound), err // This RPC node may be behind the one that settled it.
		}, backoff.WithMaxElapsedTime(30*time.Second))
		if err != nil {
			return err
		}
		moved, err := transfer.InTransaction(result)
		if err != nil || !result.Success || moved.Amount != hire.Price {
			return cmp.Or(err, fmt.Errorf("%s is no transfer of %s USDC", hire.Tx, hire.Price))
		}
		checks = append(checks, wire.Passed("transfer", "ledger %d shows it, for a fee of %d stroops", result.Ledger, result.Fee))
		return nil
	})
	if err != nil {
		return append(checks, wire.Faulty("transfer", err, "try another --rpc-url, and run: souk audit"))
	}
	return checks
}
