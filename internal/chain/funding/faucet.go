package funding

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/safehttp"
)

const (
	faucetTries   = 5
	faucetTimeout = time.Minute
	// longestFaucetWait bounds the wait for a faucet that throttles us, and for our RPC server to show what it has given.
	longestFaucetWait = 2 * time.Minute
)

// GiveUSDC asks the local network's faucet for test money.
func (f Funder) GiveUSDC(ctx context.Context, address string, has money.Amount) (stellarrpc.Account, error) {
	return f.askFaucet(ctx, address, func(now stellarrpc.Account) bool { return now.USDC > has })
}

// askFaucet calls the faucet until the chain shows that it has worked. A failure is not taken at its word: a lost reply
// hides a success, and "already funded" is one.
func (f Funder) askFaucet(ctx context.Context, address string, worked func(stellarrpc.Account) bool) (account stellarrpc.Account, err error) {
	deadline, pauses := time.Now().Add(longestFaucetWait), ctxsync.Doubling(200*time.Millisecond, 5*time.Second)
	var answer faucetAnswer
	for failures := 0; ; {
		if answer.status != http.StatusOK {
			answer = f.callFaucet(ctx, address)
		}
		if answer.status != http.StatusTooManyRequests {
			if account, err = f.Chain.Account(ctx, address); err != nil || worked(account) {
				return account, err
			}
			if answer.status != http.StatusOK {
				failures++
			}
		}
		pause := max(answer.retryAfter, pauses.NextBackOff())
		if failures == faucetTries || time.Until(deadline) < pause {
			return account, fmt.Errorf("the faucet did not fund %s: %s", address, answer.summary)
		}
		if err := ctxsync.Sleep(ctx, pause); err != nil {
			return account, err
		}
	}
}

type faucetAnswer struct {
	status     int
	retryAfter time.Duration
	summary    string
}

func (f Funder) callFaucet(ctx context.Context, address string) faucetAnswer {
	ctx, cancel := context.WithTimeout(ctx, faucetTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.FaucetURL+"?addr="+url.QueryEscape(address), nil)
	if err != nil {
		return faucetAnswer{summary: err.Error()}
	}
	response, err := f.HTTP.Do(request)
	if err != nil {
		return faucetAnswer{summary: err.Error()}
	}
	defer response.Body.Close()
	return faucetAnswer{response.StatusCode, safehttp.RetryAfter(response.Header), "it answered " + response.Status}
}
