package hosting

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"souk/internal/market/hire"
	"souk/internal/model/capability"
	"souk/internal/payment/buyer"
	"souk/x402"
)

// run does one job with a hosted worker.
func (h *Host) run(r *http.Request, hosted Hosted, input []byte) (output []byte, err error) {
	job := capability.Job{Input: input}
	if hosted.HiresOthers {
		if job.Hirer, err = h.subHirer(r, hosted); err != nil {
			return nil, err
		}
	}
	result, err := hosted.Run(r.Context(), job)
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

// subHirer lets a worker hire others for this job, unless the chain of hirers would be too long or form a cycle, or
// it has lost too much on jobs whose buyers never paid.
func (h *Host) subHirer(r *http.Request, hosted Hosted) (capability.Hirer, error) {
	hirers := strings.FieldsFunc(r.Header.Get(buyer.HeaderHirers), func(c rune) bool { return c == ',' || c == ' ' })
	depth, _ := strconv.Atoi(r.Header.Get(buyer.HeaderDepth))
	if max(depth, len(hirers)) >= hire.MaxDepth {
		return nil, capability.Decline("the job has come through %d hirers, which is the limit", hire.MaxDepth)
	}
	if slices.Contains(hirers, hosted.ID) {
		return nil, capability.Decline("%s is already one of this job's hirers", hosted.ID)
	}
	claim, _ := x402.ClaimOf(r.Context())
	hirer := &hire.SubHirer{
		Hirer: h.Hirer, Background: h.Background, Wallet: hosted.Key.Address(), Claim: claim, Hirers: append(hirers, hosted.ID),
	}
	if claim.Payer == h.OwnWallet {
		return hirer, nil
	}
	return hirer, hirer.CheckCredit(r.Context())
}
