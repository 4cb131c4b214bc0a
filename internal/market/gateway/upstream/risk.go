package upstream

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"net/http"
)

// The verbs by which an operation is told to change things. Those that are also nouns count only at the start of a name.
var (
	readingVerbs     = strings.Fields("get list search find lookup count check estimate calculate compute describe preview validate is")
	destructiveVerbs = strings.Fields("delete del remove rm destroy erase wipe purge reset truncate revoke shutdown reboot restart terminate kill " +
		"cancel logout unsubscribe uninstall deactivate disable ban")
	changingVerbs = strings.Fields("create insert update upsert modify edit rename save register signup login subscribe enable activate " +
		"deploy install publish approve reject assign grant invite notify send withdraw refund execute exec eval migrate restore " +
		"webhook webhooks")
	openingVerbs = strings.Fields("add new set put post patch write store append change move copy replace drop clear flush start stop close " +
		"run trigger toggle turn lock unlock block mark archive submit place order book reserve buy sell purchase checkout pay charge " +
		"transfer deposit email upload import sync push commit merge schedule record log remember forget increment decrement adjust " +
		"restock apply issue confirm accept refresh rotate vote")
	// privateWords mark what is the operator's own, even to read.
	privateWords = strings.Fields("admin internal debug secret secrets credentials")
	arithmetic   = regexp.MustCompile(`^add( (two|2|up|the))*( (numbers?|integers?|a and b)\b.*)?$`)
)

// riskIn looks for a sign of change in an operation's names, and in how its description begins. An operation that is
// declared to only read is doubted only for the worst of them.
func riskIn(onlyReads bool, description string, names ...string) string {
	opening := words(description)
	if arithmetic.MatchString(strings.Join(opening, " ")) || len(opening) == 0 {
		opening = nil
	} else {
		opening = []string{opening[0], strings.TrimSuffix(opening[0], "s")}
	}
	verbs := destructiveVerbs
	if !onlyReads {
		verbs = slices.Concat(destructiveVerbs, changingVerbs)
	}
	found := func(word string) string { return fmt.Sprintf("%q suggests that it changes things", word) }
	for _, name := range names {
		all := words(name)
		if at := slices.IndexFunc(all, func(word string) bool { return slices.Contains(privateWords, word) }); at >= 0 {
			return fmt.Sprintf("%q suggests that it is not for buyers", all[at])
		}
		if len(all) == 0 || arithmetic.MatchString(strings.Join(all, " ")) {
			continue
		}
		for i, word := range all {
			if slices.Contains(readingVerbs, word) && !slices.Contains(all, "and") && !slices.Contains(all, "or") {
				break
			}
			if slices.Contains(verbs, word) || i == 0 && !onlyReads && slices.Contains(openingVerbs, word) {
				return found(word)
			}
		}
	}
	for _, word := range opening {
		if slices.Contains(verbs, word) || !onlyReads && slices.Contains(openingVerbs, word) {
			return found(word)
		}
	}
	return ""
}

func (op apiOperation) risk(all []apiOperation, description string) string {
	isCollection := slices.ContainsFunc(all, func(other apiOperation) bool {
		return other.method != http.MethodPost && strings.HasPrefix(other.path, strings.TrimSuffix(op.path, "/")+"/{")
	})
	switch {
	case slices.ContainsFunc(all, op.asksAbout):
		return "it may show one buyer's job to another"
	case op.method == http.MethodGet:
		return riskIn(true, description, op.name(), placeholder.ReplaceAllString(op.path, ""))
	case op.method != http.MethodPost:
		return op.method + " changes things"
	case op.startsJob():
		return cmp.Or(riskIn(true, description, op.path), riskIn(false, "", jobVerb.ReplaceAllString(op.name(), "")))
	case op.Responses["201"] != nil, op.Responses["204"] != nil, isCollection:
		return "it creates or changes something"
	case op.RequestBody == nil && len(op.Parameters) == 0, op.RequestBody == nil && placeholder.MatchString(op.path):
		return "a POST with nothing to work on is an action"
	}
	return riskIn(false, description, strings.TrimPrefix(op.name(), "post_"), placeholder.ReplaceAllString(op.path, ""))
}
