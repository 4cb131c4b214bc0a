package news

import (
	"regexp"
	"strings"
	"time"
)

// dateLayouts leave out days written as 04/12/2026, which could be in either order.
var dateLayouts = func() []string {
	layouts := []string{"20060102T150405Z", "Jan 2 15:04:05 Z0700 2006", "Jan 2 15:04:05 2006"}
	for _, day := range []string{"2 Jan 2006", "2006-01-02", "Jan 2 2006", "2 Jan 06", "2-Jan-2006", "2-Jan-06", "2006/01/02"} {
		layouts = append(layouts, day)
		for _, clock := range []string{" 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM"} {
			for _, zone := range []string{" Z0700", " Z07:00", " Z07", ""} {
				layouts = append(layouts, day+clock+zone)
			}
		}
	}
	return layouts
}()

// zones are spelt out because time.Parse reads a name that it does not know as UTC.
var zones = map[string]string{
	"GMT": "+0000", "UTC": "+0000", "UT": "+0000", "WET": "+0000", "BST": "+0100", "WEST": "+0100", "CET": "+0100", "CEST": "+0200",
	"EET": "+0200", "EEST": "+0300", "SAST": "+0200", "MSK": "+0300", "HKT": "+0800", "SGT": "+0800", "JST": "+0900", "KST": "+0900",
	"AWST": "+0800", "AEST": "+1000", "AEDT": "+1100", "NZST": "+1200", "NZDT": "+1300", "HST": "-1000", "AKST": "-0900", "AKDT": "-0800",
	"EST": "-0500", "EDT": "-0400", "CST": "-0600", "CDT": "-0500", "MST": "-0700", "MDT": "-0600", "PST": "-0800", "PDT": "-0700",
}

// respellings bring a date in capitals to one of dateLayouts. They apply in order.
var respellings = []struct {
	from *regexp.Regexp
	to   string
}{
	// The weekday, in any language if a comma follows it, and a closing comment such as "(CET)".
	{regexp.MustCompile(`^(\pL+\.?,|(MON|TUE|WED|THU|FRI|SAT|SUN)\pL*)|\(.*\)$`), ""},
	{regexp.MustCompile(`,| AT | - `), " "},
	{regexp.MustCompile(`\b(JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)[A-Z]*\.?`), "$1"},
	{regexp.MustCompile(`(\d)(ST|ND|RD|TH)\b`), "$1"},
	{regexp.MustCompile(`(-\d\d)T(\d)`), "$1 $2"},
	// An offset as "GMT+1", or with no space before it.
	{regexp.MustCompile(`(GMT|UTC) ?([+-])`), "$2"},
	{regexp.MustCompile(`(:\d\d(?:\.\d+)?)([-+A-Z])`), "$1 $2"},
	{regexp.MustCompile(` ([+-])(\d(?::\d\d)?)$`), " ${1}0$2"},
}

// parseDate gives the zero time for a date that it cannot read. One with no zone is taken as UTC.
func parseDate(text string) time.Time {
	const longestDate = 100
	if text = strings.ToUpper(strings.TrimSpace(text)); len(text) > longestDate {
		return time.Time{}
	}
	for _, each := range respellings {
		text = each.from.ReplaceAllString(text, each.to)
	}
	words := strings.Fields(text)
	for i, word := range words {
		if offset, ok := zones[word]; ok {
			words[i] = offset
		}
	}
	text = strings.Join(words, " ")
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date
		}
	}
	return time.Time{}
}
