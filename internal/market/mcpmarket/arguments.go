package mcpmarket

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/model/wire"
)

// The arguments that every paid tool has beside its job's own.
const (
	keyField  = "idempotency_key"
	costField = "max_cost"
	keyHelp   = "Any unique text. A repeat of the call with the same key gives the first result and pays nothing more."
	costHelp  = "The most to spend in USDC, such as 0.01. It can only lower your cap for one call."
)

// terms are the arguments that are souk's, and never reach a worker.
type terms struct {
	Key     string             `json:"idempotency_key,omitempty"`
	MaxCost capability.Decimal `json:"max_cost"`
}

type askArguments struct {
	terms
	Query      string           `json:"query"`
	Text       string           `json:"text,omitempty"`
	Files      []session.Upload `json:"files,omitempty"`
	TextFrom   string           `json:"textFrom,omitempty"`
	After      string           `json:"after,omitempty"`
	Capability string           `json:"capability,omitempty"`
	Share      bool             `json:"share,omitempty"`
	Webhook    string           `json:"webhook,omitempty"`
}

func (in askArguments) query() wire.Query {
	choice := session.Choice{Capability: in.Capability, Share: in.Share}
	return wire.Query{Query: in.Query, Text: in.Text, Files: in.Files, TextFrom: in.TextFrom, After: in.After, Choice: choice, Webhook: in.Webhook}
}

type hireArguments struct {
	terms
	Capability string          `json:"capability"`
	Input      json.RawMessage `json:"input"`
}

type findArguments struct {
	Words string `json:"words"`
	Skip  int    `json:"skip"`
}

type listArguments struct {
	Words  string `json:"words"`
	Before string `json:"before"`
}

type timelineArguments struct {
	Capability string `json:"capability"`
	Before     string `json:"before"`
}

type sessionArguments struct {
	ID string `json:"session_id"`
}

type stepArguments struct {
	sessionArguments
	Step string `json:"step"`
}

type getSessionArguments struct {
	sessionArguments
	SkipRows *int `json:"skip_rows"`
}

func (in sessionArguments) sessionID() string { return in.ID }

func decode(arguments json.RawMessage, into any) error {
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("bad arguments: %q cannot be a JSON %.20s", strings.TrimPrefix(mismatch.Field, "terms."), mismatch.Value)
	} else if err != nil {
		return fmt.Errorf("bad arguments: %.100s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if in, needsSession := into.(interface{ sessionID() string }); needsSession && in.sessionID() == "" {
		return errors.New(`"session_id" is missing`)
	}
	return nil
}
