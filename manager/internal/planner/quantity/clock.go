package quantity

import (
	"strconv"

	"souk/manager/internal/planner/lex"
)

const minutesADay = 24 * 60

// readClock reads "9:40 am", "5pm" and "17:30" as the minutes since midnight. Without am or pm, an hour up to 12 is
// unsure.
func readClock(c *chart, at int) []match {
	hour, ok := c.digits(at, 2)
	minute, end := 0, at+1
	if c.ts.At(end).Is(":") && len(c.ts.At(end+1).Raw) == 2 && c.ts[end].Gap+c.ts[end+1].Gap == "" {
		minute, _ = c.digits(end+1, 2)
		ok, end = ok && c.ts[end+1].Kind == lex.Number, end+2
	}
	isHalfDay := c.ts.At(end).Is("am", "pm")
	switch {
	case c.ts.At(at).Is("noon", "midday"):
		return one(number("720"), at+1)
	case c.ts.At(at).Is("midnight"):
		return one(number("0"), at+1)
	case !ok || minute > 59 || hour > 23 || isHalfDay && hour > 12 || !isHalfDay && end == at+1:
		return nil
	case isHalfDay:
		if hour %= 12; c.ts[end].Is("pm") {
			hour += 12
		}
		end++
	}
	v := number(strconv.Itoa(60*hour + minute))
	v.unsure = !isHalfDay && hour <= 12 && c.ts[at].Raw[0] != '0'
	return one(v, end)
}

// elapsed is the time from one clock time to the next, which may be on the day after.
func elapsed(args []value) value {
	from, _ := args[0].t.whole()
	to, _ := args[1].t.whole()
	end := args[1]
	if to < from {
		end = plus(end, number(strconv.Itoa(minutesADay)))
	}
	v := minus(end, args[0])
	v.unit = units()["minute"]
	// "9:00 to 5:30" and "9:00 to 5:30 pm" may start or end in either half of the day.
	return v.when(to > from && (!args[1].unsure || args[0].unsure) || to < from && !args[0].unsure && !args[1].unsure)
}
