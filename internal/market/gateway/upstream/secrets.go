package upstream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// shortestSecret keeps a setting such as a port number from being redacted from every output.
const shortestSecret = 8

var (
	variable       = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)
	credentialName = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|credential|signature|app_?id`)
)

// secrets are the values that the service is sent and buyers must not see, in each form that it may repeat them.
type secrets []string

func (s *secrets) add(value string) {
	quoted, _ := json.Marshal(value) // A string always encodes.
	inJSON := string(quoted[1 : len(quoted)-1])
	decoded, _ := url.QueryUnescape(value)
	for _, form := range []string{value, decoded, percentEncode(value), url.QueryEscape(value), inJSON, strings.ReplaceAll(inJSON, "/", `\/`)} {
		if form != "" && !slices.Contains(*s, form) {
			*s = append(*s, form)
		}
	}
	slices.SortFunc(*s, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // One may hold another.
}

// addIfCredential treats a literal header or query value as a secret if its name suggests one. Of "Bearer KEY" it takes the key.
func (s *secrets) addIfCredential(name, value string) {
	if words := strings.Fields(value); len(words) > 0 && credentialName.MatchString(name) && !placeholder.MatchString(value) {
		s.add(words[len(words)-1])
	}
}

// expand replaces each ${NAME} by that variable, which is from then on a secret.
func (s *secrets) expand(text string, getenv func(string) string, escape func(string) string) (expanded string, failure error) {
	expanded = variable.ReplaceAllStringFunc(text, func(reference string) string {
		name := reference[2 : len(reference)-1]
		value := strings.TrimSpace(getenv(name))
		if value == "" {
			failure = fmt.Errorf("the variable %s is not set", name)
		}
		s.add(value)
		return escape(value)
	})
	return expanded, failure
}

func (s secrets) appearIn(text string) bool {
	return slices.ContainsFunc(s, func(secret string) bool { return strings.Contains(text, secret) })
}

func (s secrets) redact(text string) string {
	for _, secret := range s {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return text
}
