package rules

import (
	"strings"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

// The vocabularies that several readers share. A reader keeps its own words beside it.
var (

	// pleasantries open or close a request and ask for nothing.
	pleasantries = lex.Words(`please kindly hey hi hello ok okay so well um uh oh yo thanks thank thx cheers alexa siri olly
		cortana souk assistant bro dude lol rn atm asap and also then now next finally lastly afterwards just quickly ,`)

	// requestWords are the words around any request: "could you tell me what … is, please".
	requestWords = lex.Union(lex.Punctuation, pleasantries, lex.Words(`a an the some any is are was be been being am do does did can could would
		will shall should may might must have has got i we me us you u what which how much many tell give show get find out
		let know need want like love wish wonder wondering curious see hear check look up fetch pull bring provide help go
		ahead able possible to for of on at in with about by as from if that it this there here right currently current
		today exactly roughly approximately quick really again mind telling ask asking say question`))

	pronouns = lex.Words("it that this they them those these")

	// pointers point at a text that comes with the request.
	pointers = lex.Words("this these following below attached supplied")

	// personalPronouns mean that a request is about the user's own affairs, or about the assistant.
	personalPronouns = lex.Words("my mine our ours your yours yourself yourselves myself you u me i we")

	// commands start a request to do something in the world, which no standard role does.
	commands = lex.Words(`set remind schedule book reserve cancel call dial text message email mail send transfer wire pay
		deposit withdraw buy purchase order sell play pause stop skip turn switch change put move remove delete erase
		clear create make open close lock unlock freeze start wake notify alert subscribe unsubscribe follow post tweet
		translate spell define compose draw sing roll flip navigate drive rent apply update save install download mute
		enable disable hire keep write`)
)

var speller = lex.Speller{
	Keywords: strings.Fields(`what price prices worth news headlines latest happening summarize summarise summary sentiment mood
		positive negative research about calculate percent times plus minus divided divide multiplied multiply subtract
		square root squared factorial average hundred thousand million billion twelve twenty thirty fifteen exchange
		currency convert conversion dollars dollar euros pounds rupees pesos bitcoin ethereum stellar solana dogecoin
		litecoin cardano canadian australian japanese mexican british translate please between`),
	Known: func(word string) bool {
		return nearKeywords[word] || requestWords[word] || personalNouns[word] || commands[word] || quantity.IsKeyword(word) || currency.IsName(word)
	},
}

// nearKeywords are real words that lie one typo from a keyword.
var nearKeywords = lex.Words(`concert covert convent converse divine divined divides diver dived squire squares squeaked
	prince princes prides prizes primes pries prick priced pricey wort wroth ties tims tomes mins ponds pounce pouds
	pounded pestos peso stella steller thirsty thrifty sentient researcher headliner headliners lates hundreds thousands
	millions billions mullion bullion doller collar abut bout pleas pleased cardamom soland averages summarily brutish happenings`)

// unknownWords lists the words of a clause that neither requestWords nor a reader's own vocabulary accounts for.
func unknownWords(clause lex.Tokens, own ...lex.Set) lex.Tokens {
	return clause.Without(append(own, requestWords)...).Of(lex.Word, lex.Quote, lex.URL)
}

// verb is the first word of a clause after any requestWords.
func verb(clause lex.Tokens) lex.Token {
	return clause.TrimLeft(requestWords).At(0)
}

// isCommand says whether a clause tells the assistant to do something in the world. "How much can I buy" does not.
func isCommand(clause lex.Tokens) bool {
	lead := clause[:len(clause)-len(clause.TrimLeft(requestWords))]
	return verb(clause).In(commands) && !lead.Has("how much|many", "if i|we", "what")
}
