package x402

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
)

// Extensions maps an extension's name to its entry, an object with "info" and "schema". A buyer echoes them.
type Extensions map[string]json.RawMessage

// IdentifierExtension names the extension by which a seller promises to repeat its reply to the same payment.
const IdentifierExtension = "payment-identifier"

var (
	identifierDeclaration = json.RawMessage(`{"info":{"required":false},"schema":{"type":"object","properties":` +
		`{"required":{"type":"boolean"},"id":{"type":"string","minLength":16,"maxLength":128}},"required":["required"]}}`)
	identifierForm = regexp.MustCompile(`^[A-Za-z0-9_-]{16,128}$`)
)

// identifier gives the id of the payment-identifier extension, or "" if the buyer set none.
func (e Extensions) identifier() (string, error) {
	declared, ok := e[IdentifierExtension]
	if !ok {
		return "", nil
	}
	var entry struct {
		Info struct {
			ID string `json:"id"`
		} `json:"info"`
	}
	if json.Unmarshal(declared, &entry) != nil || entry.Info.ID != "" && !identifierForm.MatchString(entry.Info.ID) {
		return "", errors.New("x402: a payment identifier has 16 to 128 letters, digits, hyphens and underscores")
	}
	return entry.Info.ID, nil
}

// requireIdentifier says whether a seller's extensions make the payment identifier mandatory.
func (e Extensions) requireIdentifier() bool {
	var entry struct {
		Info struct {
			Required bool `json:"required"`
		} `json:"info"`
	}
	return json.Unmarshal(e[IdentifierExtension], &entry) == nil && entry.Info.Required
}

// newIdentifier is random. A settled payment is public on the chain, and the id is what keeps onlookers from fetching
// the reply with it.
func newIdentifier() string {
	return "pay_" + rand.Text()
}

// withIdentifier echoes a seller's extensions, adding the id if there is one and the seller takes it.
func (e Extensions) withIdentifier(id string) (Extensions, error) {
	declared, ok := e[IdentifierExtension]
	if !ok || id == "" {
		return e, nil
	}
	var entry, info map[string]json.RawMessage // Every field must be echoed, known or not.
	if json.Unmarshal(declared, &entry) != nil || json.Unmarshal(entry["info"], &info) != nil || info == nil {
		return nil, fmt.Errorf("x402: the seller's %s extension is malformed", IdentifierExtension)
	}
	info["id"] = json.RawMessage(`"` + id + `"`)
	echo := maps.Clone(e)
	var err error
	if entry["info"], err = json.Marshal(info); err != nil {
		return nil, err
	}
	echo[IdentifierExtension], err = json.Marshal(entry)
	return echo, err
}
