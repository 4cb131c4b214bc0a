package sourcestest

import (
	"math/big"
	"net/http"
	"strconv"
	"time"
)

// How far back each service goes.
const (
	coinbaseDays  = 1095
	krakenCandles = 720
	coinGeckoDays = 365
	firstBankDay  = "1999-01-04"
)

// Day gives the date in UTC some days ago, as YYYY-MM-DD.
func Day(daysAgo int) string {
	return startOfDay(daysAgo).Format(time.DateOnly)
}

func startOfDay(daysAgo int) time.Time {
	return time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -daysAgo)
}

func daysAgo(layout, date string) (int, bool) {
	day, err := time.Parse(layout, date)
	return int(startOfDay(0).Sub(day) / (24 * time.Hour)), err == nil
}

func lastWeekday(daysAgo int) int {
	return daysAgo + map[time.Weekday]int{time.Saturday: 1, time.Sunday: 2}[startOfDay(daysAgo).Weekday()]
}

// drift is the share of its present dollar price that a coin or a currency had some days ago.
func drift(code string, daysAgo int) *big.Rat {
	span := int64(2000)
	if code == "USD" || code == "USDC" {
		daysAgo = 0
	} else if fiatInDollars[code] != "" {
		span = 20_000
	}
	return big.NewRat(max(span-int64(daysAgo), 1), span)
}

// candles are Kraken's daily rows after "since". Each opens at the day before's price, and closes at its own day's.
func candles(r *http.Request, coin, currency string) [][]any {
	since, _ := strconv.ParseInt(r.FormValue("since"), 10, 64)
	rows := [][]any{}
	for age := krakenCandles - 1; age >= 0 && r.FormValue("interval") == "1440"; age-- {
		if start := startOfDay(age).Unix(); start > since {
			first, _ := pastRate(coinsInDollars, coin, currency, age+1)
			last, _ := pastRate(coinsInDollars, coin, currency, age)
			rows = append(rows, []any{start, first, last, first, last, last, "40", 7})
		}
	}
	return rows
}
