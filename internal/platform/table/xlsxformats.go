package table

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

type formatKind int

const (
	plainFormat formatKind = iota
	dateFormat
	percentFormat
)

// formats knows what each of a workbook's styles makes of a number.
type formats struct {
	book  *excelize.File
	kinds map[int]formatKind
}

var (
	storedNumber = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?$`)
	// formatLiterals are the quoted words, colours and locales of a number format.
	formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|\\.`)
)

func (f formats) show(sheet string, column, row int, stored string) string {
	if !storedNumber.MatchString(stored) {
		return stored
	}
	// The coordinates come from the sheet itself, and a cell with no style has the zero one.
	cell, _ := excelize.CoordinatesToCellName(column, row)
	switch kind, _ := f.book.GetCellType(sheet, cell); kind {
	case excelize.CellTypeBool:
		return strings.ToUpper(strconv.FormatBool(stored == "1"))
	case excelize.CellTypeSharedString, excelize.CellTypeInlineString:
		return stored
	}
	style, _ := f.book.GetCellStyle(sheet, cell)
	value, _ := strconv.ParseFloat(stored, 64)
	switch f.kindOf(style) {
	case percentFormat:
		return significant(100*value) + "%"
	case dateFormat:
		properties, _ := f.book.GetWorkbookProps()
		if at, err := excelize.ExcelDateToTime(value, properties.Date1904 != nil && *properties.Date1904); err == nil && value < 1 {
			return at.Round(time.Second).Format(time.TimeOnly)
		} else if err == nil {
			return strings.TrimSuffix(at.Round(time.Second).Format(time.DateTime), " 00:00:00")
		}
	}
	return significant(value)
}

// significant keeps a spreadsheet's 15 digits, so that 0.1 + 0.2 is 0.3.
func significant(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (f formats) kindOf(id int) formatKind {
	kind, known := f.kinds[id]
	if known {
		return kind
	}
	if style, err := f.book.GetStyle(id); err == nil {
		code, n := "", style.NumFmt
		if style.CustomNumFmt != nil {
			code = strings.ToLower(formatLiterals.ReplaceAllString(*style.CustomNumFmt, ""))
		}
		switch { // The numbers are those of the built-in formats.
		case n == 9 || n == 10 || strings.Contains(code, "%"):
			kind = percentFormat
		case n >= 14 && n <= 22 || n >= 27 && n <= 36 || n >= 45 && n <= 47 || n >= 50 && n <= 58 || strings.ContainsAny(code, "ydhs"):
			kind = dateFormat
		}
	}
	f.kinds[id] = kind
	return kind
}
