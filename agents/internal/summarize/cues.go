package summarize

import (
	"slices"
	"strings"
	"unicode"

	"souk/internal/platform/prose"
)

// role is what a sentence does for its reader, as far as its English words show.
type role int

const (
	plain role = iota
	preamble
	outcome
	// crucial is a decision, a warning or a loss: what a reader must not miss.
	crucial
)

// cues are words, and pairs of words with "_" between.
type cues map[string]bool

func (c cues) in(words []string) bool {
	for i, word := range words {
		if c[word] || i > 0 && c[words[i-1]+"_"+word] {
			return true
		}
	}
	return false
}

var (
	crucialCues = cues(prose.Set(`decided decides agreed resolved approved approves rejected voted ratified authorised authorized
		postponed deferred cancelled canceled motion_carried motion_passed decision_was we_recommend signed_off was_appointed
		warn warns warned warning cautioned caution danger urgent urgently at_risk risk_of risk_that a_risk must_not
		run_out runs_out running_out shortfall insolvent insolvency bankruptcy going_concern breach breached overdue deadline
		net_loss operating_loss a_loss tax_loss losses_of loss_of loss_widened deficit layoffs lay_off redundancies`))
	// crucialLabels open a line of minutes or a manual: "Action: …".
	crucialLabels = prose.Set("decision action important risk todo resolution")

	// changeCues tell of an outcome where a figure comes with them.
	changeCues = cues(prose.Set(`rose fell grew dropped increased decreased declined doubled halved climbed jumped slumped shrank
		lost loss profit revenue revenues sales earnings reduced improved cut raised missed`))
	findingCues = cues(prose.Set(`we_propose we_present we_introduce we_show we_find we_found we_conclude concluded results_show
		in_conclusion in_summary as_a_result root_cause caused_by recommends this_paper this_work`))

	preambleCues = cues(prose.Set(`welcomed welcome_to welcome_everyone thank_you thanks thanked apologies attendees in_attendance agenda quorum
		the_minutes minutes_of minutes_from previous_minutes to_order opened_the meeting_opened meeting_began meeting_started meeting_closed
		meeting_ended adjourned next_meeting refreshments dear regards sincerely hope_you hope_this copyright rights_reserved
		subscribe newsletter click_here read_more forward_looking for_video pictured`))
	preambleLabels = prose.Set("present absent date time location venue from to cc chair photo image")

	crucialHeadings = cues(prose.Set(`decision decisions decided agreed resolved approved resolutions actions action_items action_points next_steps
		warning warnings risks recommendation recommendations`))
	outcomeHeadings  = cues(prose.Set("summary abstract conclusion conclusions results findings outcome outcomes outlook highlights"))
	preambleHeadings = cues(prose.Set(`welcome attendance attendees present apologies agenda contents preface foreword acknowledgements
		acknowledgments references bibliography appendix disclaimer glossary about_us contact see_also external_links further_reading`))
)

func roleOf(s sentence, words []string) role {
	const longestHeading = 6 // A longer one is a title, whose words are its subject's.
	var heading []string
	if s.section != s.section.file() {
		if heading = prose.Words(s.section.title); len(heading) > longestHeading && !s.section.leadsIn {
			heading = nil
		}
	}
	label, _, _ := strings.Cut(strings.ToLower(s.Text[:min(len(s.Text), 20)]), ":")
	isCrucial := crucialCues.in(words) || crucialLabels[label]
	switch {
	// Minutes approve the last minutes, which decides nothing.
	case preambleLabels[label], preambleCues.in(words) && (!isCrucial || slices.Contains(words, "minutes") || slices.Contains(words, "agenda")):
		return preamble
	case isCrucial, crucialHeadings.in(heading) && (s.isItem || s.Opens):
		return crucial
	case preambleHeadings.in(heading):
		return preamble
	case changeCues.in(words) && strings.ContainsFunc(s.Text, unicode.IsDigit), findingCues.in(words), outcomeHeadings.in(heading):
		return outcome
	}
	return plain
}

func (r role) weight() float64 {
	return [...]float64{plain: 1, preamble: 0.15, outcome: 1.6, crucial: 2}[r]
}
