package faultproxy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"
)

// Request is what a rule chooses by.
type Request struct {
	Method, Path string
	Header       http.Header
	Body         []byte
	// RPC and Params are the method and the parameters of a JSON-RPC call, and empty for any other request.
	RPC    string
	Params json.RawMessage
}

// Name is the JSON-RPC method or, if there is none, the path.
func (r Request) Name() string {
	if r.RPC != "" {
		return r.RPC
	}
	return r.Path
}

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Fault is what happens to one request, in the order of its fields. The zero value is none.
type Fault struct {
	// Delay holds the request back. It is still delivered if its caller gives up meanwhile.
	Delay time.Duration
	// DropRequest hangs up, and the target sees nothing.
	DropRequest bool
	// Answer replies in the target's place, and the target sees nothing.
	Answer *Reply
	// Repeat delivers the request this many more times. The caller gets the last reply.
	Repeat int
	// Rewrite changes the reply.
	Rewrite func(*Reply)
	// DelayReply holds the reply back.
	DelayReply time.Duration
	// DropReply hangs up after the target has answered.
	DropReply bool
}

func (f Fault) isNone() bool {
	return f.Delay == 0 && !f.DropRequest && f.Answer == nil && f.Repeat == 0 && f.Rewrite == nil &&
		f.DelayReply == 0 && !f.DropReply
}

// Rule chooses a request's fault. It is called from several goroutines at once, and may block to hold a request.
type Rule func(Request) Fault

// Every gives the fault to each request of a name.
func Every(name string, fault Fault) Rule {
	return func(request Request) Fault {
		if request.Name() != name {
			return Fault{}
		}
		return fault
	}
}

// Next gives the faults, in order, to the next requests of a name, and lets later ones pass.
func Next(name string, faults ...Fault) Rule {
	var seen atomic.Int64
	return func(request Request) Fault {
		if request.Name() == name {
			if turn := int(seen.Add(1)); turn <= len(faults) {
				return faults[turn-1]
			}
		}
		return Fault{}
	}
}

// Status answers with an HTTP status and a body.
func Status(status int, body string) Fault {
	return Fault{Answer: &Reply{Status: status, Body: []byte(body)}}
}

// Result answers a JSON-RPC call whose id is 1 with a result, given as JSON.
func Result(result string) Fault {
	return Status(http.StatusOK, `{"jsonrpc":"2.0","id":1,"result":`+result+`}`)
}

// Error answers a JSON-RPC call whose id is 1 with an error.
func Error(code int, message string) Fault {
	return Status(http.StatusOK, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"error":{"code":%d,"message":%q}}`, code, message))
}

// EditResult lets the target answer a JSON-RPC call, and changes its result. An error passes as it is.
func EditResult[T any](edit func(result *T)) Fault {
	return Fault{Rewrite: func(reply *Reply) {
		if reply.Status != http.StatusOK {
			return
		}
		var body struct {
			Version string          `json:"jsonrpc"`
			ID      json.RawMessage `json:"id"`
			Result  *T              `json:"result"`
		}
		err := json.Unmarshal(reply.Body, &body)
		if err == nil && body.Result != nil {
			edit(body.Result)
			reply.Body, err = json.Marshal(body)
		}
		if err != nil {
			panic(fmt.Sprintf("faultproxy: edit a result as %T: %v", body.Result, err))
		}
	}}
}
