package asset

import (
	"strings"
	"sync"
)

var coins = []Asset{
	{Code: "BTC", Name: "Bitcoin", GeckoID: "bitcoin"},
	{Code: "ETH", Name: "Ethereum", GeckoID: "ethereum"},
	{Code: "XLM", Name: "Stellar", GeckoID: "stellar"},
	{Code: "USDC", Name: "USD Coin", GeckoID: "usd-coin"},
	{Code: "USDT", Name: "Tether", GeckoID: "tether"},
	{Code: "XRP", Name: "Ripple", GeckoID: "ripple"},
	{Code: "SOL", Name: "Solana", GeckoID: "solana"},
	{Code: "BNB", Name: "Binance Coin", GeckoID: "binancecoin"},
	{Code: "ADA", Name: "Cardano", GeckoID: "cardano"},
	{Code: "DOGE", Name: "Dogecoin", GeckoID: "dogecoin"},
	{Code: "TRX", Name: "Tron", GeckoID: "tron"},
	{Code: "DOT", Name: "Polkadot", GeckoID: "polkadot"},
	{Code: "LTC", Name: "Litecoin", GeckoID: "litecoin"},
	{Code: "BCH", Name: "Bitcoin Cash", GeckoID: "bitcoin-cash"},
	{Code: "LINK", Name: "Chainlink", GeckoID: "chainlink"},
	{Code: "AVAX", Name: "Avalanche", GeckoID: "avalanche-2"},
	{Code: "SHIB", Name: "Shiba Inu coin", GeckoID: "shiba-inu"},
	{Code: "GRAM", Former: "TON", Name: "Toncoin", GeckoID: "the-open-network"},
	{Code: "XMR", Name: "Monero", GeckoID: "monero"},
	{Code: "ZEC", Name: "Zcash", GeckoID: "zcash"},
	{Code: "ETC", Name: "Ethereum Classic", GeckoID: "ethereum-classic"},
	{Code: "ATOM", Name: "Cosmos", GeckoID: "cosmos"},
	{Code: "UNI", Name: "Uniswap", GeckoID: "uniswap"},
	{Code: "AAVE", Name: "Aave", GeckoID: "aave"},
	{Code: "ALGO", Name: "Algorand", GeckoID: "algorand"},
	{Code: "XTZ", Name: "Tezos", GeckoID: "tezos"},
	{Code: "HBAR", Name: "Hedera", GeckoID: "hedera-hashgraph"},
	{Code: "FIL", Name: "Filecoin", GeckoID: "filecoin"},
	{Code: "NEAR", Name: "Near", GeckoID: "near"},
	{Code: "APT", Name: "Aptos", GeckoID: "aptos"},
	{Code: "ARB", Name: "Arbitrum", GeckoID: "arbitrum"},
	{Code: "OP", Name: "Optimism", GeckoID: "optimism"},
	{Code: "POL", Former: "MATIC", Name: "Polygon", GeckoID: "polygon-ecosystem-token"},
	{Code: "SUI", Name: "Sui", GeckoID: "sui"},
	{Code: "DAI", Name: "Dai", GeckoID: "dai"},
	{Code: "DASH", Name: "Dash", GeckoID: "dash"},
}

// otherNames maps a code to more names for it, with commas between.
var otherNames = map[string]string{
	"BTC": "btc, xbt", "ETH": "eth, ether", "XLM": "xlm, lumen, stellar lumen", "XRP": "xrp", "USDC": "usdc", "USDT": "usdt",
	"LTC": "ltc", "POL": "matic",

	"USD": "dollar, us dollar, american dollar, united states dollar, buck", "EUR": "euro",
	"GBP": "pound sterling, british pound, sterling, quid, pound", "JPY": "yen, japanese yen",
	"CNY": "yuan, chinese yuan, renminbi, rmb", "CHF": "swiss franc", "INR": "indian rupee", "PKR": "pakistani rupee",
	"CAD": "canadian dollar, loonie", "AUD": "australian dollar, aussie dollar", "NZD": "new zealand dollar",
	"SGD": "singapore dollar", "HKD": "hong kong dollar", "TWD": "taiwan dollar",
	"MXN": "mexican peso", "ARS": "argentine peso", "CLP": "chilean peso", "COP": "colombian peso", "PHP": "philippine peso",
	"SEK": "swedish krona, swedish kronor", "NOK": "norwegian krone, norwegian kroner", "DKK": "danish krone, danish kroner",
	"BRL": "brazilian real, reais", "KRW": "won, korean won, south korean won", "RUB": "ruble, rouble, russian ruble",
	"TRY": "turkish lira, lira", "ZAR": "rand, south african rand", "PLN": "zloty, złoty, polish zloty", "CZK": "koruna, czech koruna",
	"HUF": "forint", "ILS": "shekel", "THB": "baht, thai baht", "IDR": "rupiah", "MYR": "ringgit", "VND": "dong, vietnamese dong",
	"NGN": "naira", "KES": "kenyan shilling", "EGP": "egyptian pound", "UAH": "hryvnia", "AED": "uae dirham, emirati dirham",
	"SAR": "saudi riyal", "BDT": "taka", "GHS": "cedi", "XAU": "gold", "XAG": "silver",
}

var signs = map[string]string{"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₦": "NGN"}

var ambiguous = map[string]string{
	"peso": "MXN, ARS or PHP", "franc": "CHF or XOF", "rupee": "INR or PKR", "dinar": "KWD or RSD", "dirham": "AED or MAD",
	"krona": "SEK or ISK", "kronor": "SEK or ISK", "krone": "NOK or DKK", "kroner": "NOK or DKK", "crown": "SEK, NOK or CZK",
	"shilling": "KES or UGX", "riyal": "SAR or QAR", "rial": "IRR or OMR",
}

// newCodes are ISO 4217 codes that are younger than x/text's table.
var newCodes = []string{"MRU", "SLE", "STN", "VED", "VES", "XCG", "ZWG"}

var byName = sync.OnceValue(func() map[string]Asset {
	names := map[string]Asset{}
	for _, coin := range coins {
		names[key(coin.Name)] = coin
	}
	for code, list := range otherNames {
		found, isCoin := coinByCode(code)
		if !isCoin {
			found = Asset{Code: code, Fiat: true}
		}
		for name := range strings.SplitSeq(list, ",") {
			names[key(name)] = found
		}
	}
	return names
})
