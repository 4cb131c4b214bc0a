package table

import "strings"

// record is one row as it was written, and the line on which it starts.
type record struct {
	line  int
	cells []string
}

// split cuts a text into records, leaving out those that are blank. It is not encoding/csv, which either refuses a stray
// quotation mark or lets it swallow the rows after it. Here a cell is quoted only if its closing mark ends the cell.
func split(text string, separator byte) (records []record) {
	current, line := record{line: 1}, 1
	for ended := false; !ended; {
		cell, size := quotedCell(text, separator)
		if size == 0 {
			if size = strings.IndexAny(text, string(separator)+"\n"); size < 0 {
				size = len(text)
			}
			cell = strings.TrimSpace(text[:size])
		}
		current.cells, line = append(current.cells, cell), line+strings.Count(text[:size], "\n")
		if ended = size == len(text); ended || text[size] == '\n' {
			if filled(current.cells) > 0 {
				records = append(records, current)
			}
			line++
			current = record{line: line}
		}
		text = text[min(size+1, len(text)):]
	}
	return records
}

// quotedCell reads a cell in quotation marks. Its size is 0 if the text does not start with one.
func quotedCell(text string, separator byte) (cell string, size int) {
	body, isQuoted := strings.CutPrefix(strings.TrimLeft(text, " "), `"`)
	for at := 0; isQuoted; at += 2 {
		next := strings.IndexByte(body[at:], '"')
		if next < 0 {
			break
		}
		if at += next; strings.HasPrefix(body[at:], `""`) {
			continue
		}
		rest := strings.TrimLeft(body[at+1:], " ")
		if rest != "" && rest[0] != separator && rest[0] != '\n' {
			break
		}
		return strings.TrimSpace(strings.ReplaceAll(body[:at], `""`, `"`)), len(text) - len(rest)
	}
	return "", 0
}
