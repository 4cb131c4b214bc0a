// Package asset knows coins and currencies by ticker, code and name.
package asset

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/currency"

	"souk/internal/platform/prose"
)

// Asset is a coin or a currency.
type Asset struct {
	Code string
	Fiat bool
	// Name and GeckoID are empty for a coin known only by the ticker that a buyer gave.
	Name, GeckoID string
	// Former is the ticker that a renamed coin had.
	Former string
}

// Tickers lists its code, and then any former one.
func (a Asset) Tickers() []string {
	return strings.Fields(a.Code + " " + a.Former)
}

// USD is the currency in which prices are given unless another is asked for.
var USD = Asset{Code: "USD", Fiat: true}

var ticker = regexp.MustCompile(`^[A-Z0-9]{2,10}$`)

// Resolve reads a ticker, an ISO 4217 code, a sign or a name. An unknown word that could be a ticker is taken as a coin's.
func Resolve(text string) (Asset, error) {
	if found, ok := named(text); ok {
		return found, nil
	}
	if choices, ok := ambiguous[key(text)]; ok {
		return Asset{}, fmt.Errorf("%q could be several currencies; give a code such as %s", strings.TrimSpace(text), choices)
	}
	code := strings.ToUpper(strings.TrimPrefix(strings.TrimSpace(text), "$"))
	if !ticker.MatchString(code) {
		return Asset{}, fmt.Errorf("%q is no coin or currency that this worker knows; give a ticker such as BTC or a code such as EUR", text)
	}
	if coin, ok := coinByCode(code); ok {
		return coin, nil
	}
	_, err := currency.ParseISO(code)
	return Asset{Code: code, Fiat: err == nil || slices.Contains(newCodes, code)}, nil
}

func coinByCode(code string) (Asset, bool) {
	i := slices.IndexFunc(coins, func(coin Asset) bool { return coin.Code == code || coin.Former == code && code != "" })
	if i < 0 {
		return Asset{}, false
	}
	return coins[i], true
}

// key makes "The Euros" and "euro" equal.
func key(name string) string {
	words := prose.Words(strings.ReplaceAll(name, ".", ""))
	if len(words) > 1 && words[0] == "the" {
		words = words[1:]
	}
	for i, word := range words {
		if len(word) > 3 {
			words[i] = strings.TrimSuffix(word, "s")
		}
	}
	return strings.Join(words, " ")
}

func named(text string) (Asset, bool) {
	if code, ok := signs[strings.TrimSpace(text)]; ok {
		return Asset{Code: code, Fiat: true}, true
	}
	found, ok := byName()[key(text)]
	return found, ok
}

var (
	// ordinary are coins' names that more often mean something else.
	ordinary = prose.Set("avalanche polygon cosmo tron dash optimism ripple stellar ether lumen tether sui near dai")
	// cues show that a topic is about a coin or its network.
	cues = prose.Set("coin token crypto cryptocurrency blockchain network protocol price")
)

// IsOrdinaryWord says whether a coin's name more often means something else.
func IsOrdinaryWord(name string) bool {
	return ordinary[key(name)]
}

// InTopic finds the coin or currency that a topic is about: "Stellar", "BTC outlook" and "the yen" have one, and
// "stellar evolution" has none.
func InTopic(topic string) (Asset, bool) {
	whole := key(topic)
	if found, ok := named(topic); ok && found != USD && (!ordinary[whole] || whole == "stellar") {
		return found, true
	}
	cued := slices.ContainsFunc(prose.Words(topic), func(word string) bool { return cues[word] })
	fields := strings.Fields(topic)
	for i, field := range fields {
		if coin, ok := coinByCode(strings.Trim(field, "$(),.?!'\"")); ok {
			return coin, true
		}
		for _, name := range []string{strings.Join(fields[i:min(i+2, len(fields))], " "), strings.TrimSuffix(field, "'s")} {
			if found, ok := named(name); ok && !found.Fiat && (cued || !ordinary[key(name)]) {
				return found, true
			}
		}
	}
	return Asset{}, false
}

// Coin finds the known coin whose name or ticker is the whole topic.
func Coin(topic string) (Asset, bool) {
	if coin, ok := named(topic); ok {
		return coin, !coin.Fiat
	}
	return coinByCode(strings.TrimSpace(topic))
}

// wordTickers are tickers that are also words or names, once their case is lost.
var wordTickers = prose.Set("SOL ADA DOGE DOT LINK GRAM ETC ATOM UNI ALGO FIL NEAR APT ARB OP POL SUI DAI DASH")

// IsPlainTicker says whether a known coin's ticker means the coin wherever it is written.
func IsPlainTicker(code string) bool {
	return !wordTickers[code]
}
