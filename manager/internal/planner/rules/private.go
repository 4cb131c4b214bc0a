package rules

import "souk/manager/internal/planner/lex"

// These words tell the user's private matters, which no role knows, from a public topic.

var (
	// personalNouns are the things that people ask an assistant about their own day. They are no topic for a report.
	personalNouns = lex.Words(`alarm alarms timer reminder reminders calendar schedule agenda meeting meetings appointment appointments
		event events list lists todo playlist song songs track volume speed setting settings email emails inbox message
		messages contact contacts phone account accounts balance bill bills card cards credit debit apr interest fee fees
		limit score transaction transactions payment payments paycheck payday salary income spending rewards points pin
		routing bank checking savings insurance benefits pto vacation holiday holidays order orders package delivery
		reservation reservations table restaurant restaurants flight flights hotel luggage uber taxi traffic route
		directions commute weather forecast temperature time date day tomorrow tonight weekend recipe recipes dinner lunch
		breakfast meal calories joke jokes riddle trivia fact facts tire tires oil gas mpg car lights thermostat oven
		status application name hobbies pets boss w deposit taxes nearby near nearest closest local
		charge charges purchase purchases refund overdraft office
		train trains bus buses ticket tickets fare fares timetable cab concert concerts showtimes movies album podcast
		audiobook notification notifications mail voicemail address password wifi printer vacuum software app apps menu
		dentist class connection parking heating stadium theater theaters theatre cinema cinemas
		mall gym takeaway takeout groceries town downtown birthday mom mum dad wife husband grandma grandpa`)

	// states are what "who is …" asks about the people in one's life.
	states = lex.Words("online offline home free busy away late absent present awake around near")

	shareWords = lex.Words("stock stocks shares nasdaq dow nyse ftse")

	// occasions place something in the user's diary.
	occasions = []string{
		"upcoming|tonight|tomorrow|noon|oclock", "# am|pm", "at #", "this|next weekend", "next week|month", "things to do",
		"on|this|next|for|last " + lex.Weekdays, lex.Weekdays + " morning|afternoon|evening|night",
	}
	// ownFeeds are places where what is new differs for each user.
	ownFeeds = []string{
		"on|in facebook|twitter|instagram|snapchat|tiktok|whatsapp|youtube|netflix|spotify|hulu|tv|television",
		"on|in social media", "at work|home|school", "to the music|sound|radio",
		"facebook|twitter|instagram update|updates",
	}
)

// hasPersonalNoun spares names, such as Boxing Day, the World Bank, the bank of Japan and bill gates.
func hasPersonalNoun(topic lex.Tokens) bool {
	for i, t := range topic {
		isName := t.IsProper() || topic.At(i-1).Is("world", "central", "electric", "crude", "cape") || topic[i:].Opens("bank|speed of") ||
			i == 0 && t.Is("bill") && len(topic) > 1
		if t.In(personalNouns) && !isName {
			return true
		}
	}
	return false
}

// isPersonalMatter goes by a topic's head noun: "the oil spill" is news, and "the Amazon order" is not.
func isPersonalMatter(topic lex.Tokens) bool {
	head := topic.TrimLeft(requestWords).Until(requestWords)
	return hasPersonalNoun(topic) && hasPersonalNoun(head) && (head.Last().In(personalNouns) || head.Opens("traffic|weather")) ||
		head.Last().Is("version", "model", "episode", "movie", "movies")
}

// isAboutShares spots "apple stock" and "the share price", but not "the stock market crash".
func isAboutShares(words lex.Tokens) bool {
	words = words.Drop("stock market|markets|exchange", "in|of|chicken|beef|vegetable stock")
	return words.Any(shareWords) || words.Has("share price|prices|value")
}

// isDate spots what a calendar is asked about: "monday", "march 3rd", "1969".
func isDate(topic lex.Tokens) bool {
	return len(topic) > 0 && topic.Drop(lex.Weekdays, lex.Months, "next|this|the|of|on|at").Count(lex.Word, lex.Quote) == 0
}
