package asset

import "testing"

func TestResolve(t *testing.T) {
	for text, want := range map[string]string{
		" btc ": "BTC", "Bitcoins": "BTC", "bitcoin cash": "BCH", "ether": "ETH", "pepe": "PEPE", "Cosmos": "ATOM", "tezos": "XTZ",
		"nok": "NOK fiat", "VES": "VES fiat", "Swiss francs": "CHF fiat", "the złoty": "PLN fiat", "£": "GBP fiat", "won": "KRW fiat",
		"GRAM": "GRAM", "ton": "GRAM", "Toncoin": "GRAM", "MATIC": "POL",
		"kroner": "", "rupees": "", "BTC/USD": "", "x": "",
	} {
		found, err := Resolve(text)
		got := found.Code
		if found.Fiat {
			got += " fiat"
		}
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%q is %q (%v), want %q", text, got, err, want)
		}
	}
}

func TestInTopic(t *testing.T) {
	for topic, want := range map[string]string{
		"Stellar": "XLM", "the Stellar network": "XLM", "history of Bitcoin": "BTC", "Ethereum's future": "ETH", "SOL outlook": "SOL",
		"Bitcoin Cash forks": "BCH", "the yen": "JPY", "stellar evolution": "", "avalanche": "", "Ada Lovelace": "", "the dollar": "",
		"who won the cup": "", "a missing link": "", "TON outlook": "GRAM", "GRAM": "GRAM", "gram": "", "a ton of steel": "",
	} {
		if found, _ := InTopic(topic); found.Code != want {
			t.Errorf("%q has %q, want %q", topic, found.Code, want)
		}
	}
}
