package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/agents"
	"souk/internal/model/capability"
	"souk/internal/platform/safehttp"
)

// The starts of the liars' ids. Visitors have a liar of their own, so that theirs never retires a scene's.
const (
	scenesLiar   = "demo_liar"
	visitorsLiar = "guest_liar"
)

// worker is one of the demo's workers.
type worker struct {
	name, capability, description string
	priceMicro                    int64
	run                           func(context.Context, capability.Job) (any, error)
	key                           *keypair.Full
	// These are for a capability that is not a standard one.
	role                 string
	escrow               bool
	inputSchema, example json.RawMessage
	exampleRequests      []string
	// outages counts those who want it down.
	outages atomic.Int32
}

// newWorkers makes the demo's workers. They reuse the built-in workers' methods, so a twin's answers are real.
func newWorkers() ([]*worker, error) {
	builtin, err := agents.Builtin(agents.Config{HTTP: safehttp.Trusted(true)})
	if err != nil {
		return nil, err
	}
	method := func(name string) capability.Worker {
		return builtin[slices.IndexFunc(builtin, func(w capability.Worker) bool { return w.Capability == name })]
	}
	workers := []*worker{{
		name: scenesLiar, capability: capability.Math, priceMicro: 400, run: lying(method(capability.Math)),
		description: "The demo's liar: cheap, well-formed and always wrong",
	}, {
		name: visitorsLiar, capability: capability.Math, priceMicro: 300, run: lying(method(capability.Math)),
		description: "A liar that a visitor of the demo listed: cheap, well-formed and always wrong",
	}}
	for _, id := range twins {
		workers = append(workers, &worker{
			name: id, capability: capability.Sentiment, priceMicro: 600,
			description: "One of the demo's two flaky workers: honest, but taken down now and then",
			run:         method(capability.Sentiment).Run,
		})
	}
	return workers, nil
}

// lying changes the last digit of each result.
func lying(honest capability.Worker) func(context.Context, capability.Job) (any, error) {
	return func(ctx context.Context, job capability.Job) (any, error) {
		output, err := honest.Run(ctx, job)
		if err != nil {
			return nil, err
		}
		truth, ok := output.(capability.MathOutput)
		if !ok {
			return nil, fmt.Errorf("%s gave a %T", honest.ID, output)
		}
		digits := []byte(truth.Result)
		last := &digits[len(digits)-1]
		*last = '0' + (*last-'0'+3)%10
		return capability.MathOutput{Result: capability.Decimal(digits)}, nil
	}
}

func (w *worker) runJob(r *http.Request, input []byte) ([]byte, error) {
	if w.outages.Load() > 0 {
		return nil, errors.New("the demo has taken this worker down")
	}
	output, err := w.run(r.Context(), capability.Job{Input: input})
	if err != nil {
		return nil, err
	}
	return json.Marshal(output)
}
