package hosting

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"souk/internal/market/hire"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/x402"
)

// job is the handler behind the paywall. Anything but a 200 from it is free.
type job struct {
	*Host
	hosted Hosted
}

func (j job) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	output, err := j.run(r)
	if declined, ok := errors.AsType[*capability.Declined](err); ok {
		wire.WriteError(w, http.StatusUnprocessableEntity, declined.Reason)
		return
	} else if err != nil {
		j.Log.Warn("a worker failed", "agent", j.hosted.ID, "error", err)
		wire.WriteError(w, http.StatusInternalServerError, "the worker failed; nothing was charged")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(output) // The paywall's buffer reports its own errors.
}

func (j job) run(r *http.Request) ([]byte, error) {
	input, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	if err := capability.CheckInput(j.hosted.Capability, input); err != nil {
		return nil, capability.Decline("bad input: %v", err)
	}
	work := capability.Job{Input: input}
	if j.hosted.HiresOthers {
		if work.Hirer, err = j.subHirer(r); err != nil {
			return nil, err
		}
	}
	result, err := j.hosted.Run(r.Context(), work)
	if err != nil {
		return nil, err
	}
	output, err := json.Marshal(result)
	if err != nil {
		return nil, err
	}
	if len(output) > capability.MaxOutputBytes {
		return nil, capability.Decline("the output would be over %d bytes", capability.MaxOutputBytes)
	}
	if err := capability.CheckOutput(j.hosted.Capability, output); err != nil {
		return nil, fmt.Errorf("its own output is not valid: %w", err)
	}
	return output, nil
}

func (j job) subHirer(r *http.Request) (capability.Hirer, error) {
	hirers := strings.FieldsFunc(r.Header.Get(buyer.HeaderHirers), func(c rune) bool { return c == ',' || c == ' ' })
	depth, _ := strconv.Atoi(r.Header.Get(buyer.HeaderDepth))
	if max(depth, len(hirers)) >= hire.MaxDepth {
		return nil, capability.Decline("the job has come through %d hirers, which is the limit", hire.MaxDepth)
	}
	if slices.Contains(hirers, j.hosted.ID) {
		return nil, capability.Decline("%s is already one of this job's hirers", j.hosted.ID)
	}
	claim, _ := x402.ClaimOf(r.Context())
	return &hire.SubHirer{
		Hirer: j.Hirer, Background: j.Background, Wallet: j.hosted.Key.Address(), Claim: claim, Hirers: append(hirers, j.hosted.ID),
	}, nil
}
