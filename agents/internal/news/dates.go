package news

import (
	"strings"
	"time"
)

var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "20060102T150405Z",
	"2006-01-02 15:04:05 -0700", time.DateTime, time.DateOnly,
	"2 Jan 2006 15:04:05 -0700", "2 Jan 2006 15:04:05 -07:00", "2 Jan 2006 15:04 -0700", "2 Jan 06 15:04:05 -0700", "2 Jan 06 15:04 -0700",
	"2 January 2006 15:04:05 -0700", "2 Jan 2006 15:04:05", "2 Jan 2006",
}

// zones are spelt out because time.Parse reads a name that it does not know as UTC.
var zones = map[string]string{
	"GMT": "+0000", "UTC": "+0000", "UT": "+0000", "Z": "+0000", "BST": "+0100", "CET": "+0100", "CEST": "+0200", "JST": "+0900",
	"EST": "-0500", "EDT": "-0400", "CST": "-0600", "CDT": "-0500", "MST": "-0700", "MDT": "-0600", "PST": "-0800", "PDT": "-0700",
}

// parseDate gives the zero time for a date that it cannot read.
func parseDate(text string) time.Time {
	if _, rest, hasWeekday := strings.Cut(text, ","); hasWeekday {
		text = rest
	}
	words := strings.Fields(text)
	for i, word := range words {
		if offset, ok := zones[word]; ok {
			words[i] = offset
		}
	}
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, strings.Join(words, " ")); err == nil {
			return date
		}
	}
	return time.Time{}
}
