package quantity

// fillerPhrases are the wording between the others.
var fillerPhrases = map[string][]rule{
	// Filler may stand between phrases. It must never change what is asked.
	"Filler": patterns(`
		,|.|qmark|!|;|:|newline|—|=|and|so|if|when|but|also|now|be|again|there
		Unpaired today
		Start task|request|query|instruction :
		current|latest|live @priced
		historical|historic @past
		compare price|prices of @priced @asked
		Dash
		then @then
		hey|hi|hello|ok|okay|well|um|uh|oh|yo|thanks|thx|ty|ta|cheers|alexa|siri|olly|souk|bro|dude|mate|lol|rn|atm|quick|quickly|roughly|approximately|approx
		thank you | thanks a lot | thanks in advance | hi|hey|hello there | good morning|afternoon|evening | quick|math|maths question | quick AnyOne | sorry (to bother|trouble you)? | excuse me
		suppose|assume|assuming|imagine|say|supposing|given that? | let us say | what if
		from here
		at present | these days | as of now | so far | at today|current price|prices|rate|rates | at today|current exchange rate|rates
		(what | how much) money? (Verb Referent? | @asked) @asked
		how many|long|far|tall|heavy|hot|cold is|are Referent? @asked | how is|does @asked | how many NoUnit @asked
		what (is|are|would|will) Pronoun be? @asked
		(what | how much) Would Me get if|when Me? @asked
		if|when Me
		lparen rparen
		these|this|following :
		is|are (Pronoun | Trailing)
		what do Me get @asked
		what about | how about
		(can|could|would|will you|u | can|could|may i | i (want|need|have|got | would like|love) to | Start want|need to | i must|gotta | help me) Request? @asked
		i need|want @needed
		i (wonder | am|was wondering|curious) | do you know | any idea | would you mind telling me
		(Request | Start return | return result|answer) @asked
		(equal|equals|equivalent to|of? | makes|make | come|comes to | works|work out to|at?) Pronoun? @asked
		answer|result|solution|outcome to|of|for? @asked @sum
		(this|a|my|following|some)? simple|quick? (math|maths|arithmetic|calculation|equation|expression|problem | this sum | math|maths? problem|question|calculation|equation|operation) (of|for|on)? @asked @sum
		(help|assistance (me|us)? out? (with|on)? | assist me with | perform | run) @asked @sum
		how (do|would|can|should i|you|we | to) @asked @sum
		what number (is|equals | Would Me get from|for|with|if|when?) @asked @sum
		what is left when|if|after Me @asked @sum
		convert|converts|converting|exchange|exchanges|swap|switch|express|write|put (Pronoun | from | at)? @converted @asked
		change|turn Leading @converted @asked
		would|will get|give|fetch me|us @receiving
		Me (convert|exchange|change|swap|trade in? | am converting|exchanging | want to convert|exchange) Pronoun? @converted
		Pronoun is
		convert|converts rest @converted
		Me? have not (checked|touched | looked at) (it|them | my? (Thing | Account))? (lately | since Trailing)? @narrated
		would|will be
		its`),
	"Verb":     patterns("is|are|does|do|would | will @future | was|were|did @past"),
	"Referent": patterns("Pronoun | they|those|these | all of? that|this|it|them | it all | my? Again"),
	"Request": patterns(`
		tell|give|show|get me|us | tell|give|show | let me|us know | know|see|check|get|find|fetch|retrieve|obtain|provide|do|have | find|work|figure Pronoun? out | look up
		calculate|calc|compute|evaluate|solve|determine|simplify|estimate | help me calculate|with|solve?`),
}
