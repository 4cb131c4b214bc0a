package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	// maxUnzippedBytes is enough for the XML of the longest text. All of it is kept in memory, so no temporary file is made.
	maxUnzippedBytes = 32 << 20
	maxSheets        = 50
	maxSheetRows     = 100_000
	// maxSheetBytes bounds a sheet's text, which can repeat one shared string any number of times.
	maxSheetBytes = 8 << 20
)

// FromXLSX gives a workbook's visible tables as CSV, or else its fullest sheet. If there are several, each is under a
// line that names it, for Sheets. Numbers are given as stored and not as shown, and dates as YYYY-MM-DD.
func FromXLSX(data []byte) (text string, err error) {
	defer func() {
		if recover() != nil { // The library trusts some of the indices in a file.
			text, err = "", errors.New("the workbook is damaged")
		}
	}()
	book, err := excelize.OpenReader(bytes.NewReader(data),
		excelize.Options{UnzipSizeLimit: maxUnzippedBytes, UnzipXMLSizeLimit: maxUnzippedBytes, RawCellValue: true})
	if err != nil {
		return "", fmt.Errorf("the workbook cannot be read: %w", err)
	}
	defer book.Close()
	var fullest string
	var tables []Sheet
	most, room, sheets := 0, maxSheetBytes, book.GetSheetList()
	for _, sheet := range sheets[:min(len(sheets), maxSheets)] {
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			continue
		}
		rows, cells, err := readSheet(book, sheet)
		if err != nil {
			return "", fmt.Errorf("the sheet %.40q: %w", sheet, err)
		}
		var out strings.Builder
		if err := csv.NewWriter(&out).WriteAll(evened(rows)); err != nil {
			return "", err
		}
		if room -= out.Len(); room < 0 {
			return "", fmt.Errorf("the workbook has over %d bytes of text; save the sheet that you need on its own", maxSheetBytes)
		}
		if cells > len(rows) {
			tables = append(tables, Sheet{Name: strings.TrimSpace(strings.Map(onlyName, sheet)), Text: out.String()})
		}
		if cells > most {
			fullest, most = out.String(), cells
		}
	}
	if most == 0 {
		return "", errors.New("the workbook is empty")
	} else if len(tables) < 2 {
		return fullest, nil
	}
	var out strings.Builder
	for _, sheet := range tables {
		out.WriteString(sheetHeading + sheet.Name + "\n" + sheet.Text)
	}
	return out.String(), nil
}

const sheetHeading = "# Sheet: "

// Sheet is one of a workbook's tables, as CSV.
type Sheet struct{ Name, Text string }

// Sheets cuts up what FromXLSX gives for several tables. It gives nil for any other text.
func Sheets(text string) (sheets []Sheet) {
	text, isWorkbook := strings.CutPrefix(text, sheetHeading)
	if !isWorkbook {
		return nil
	}
	for _, part := range strings.SplitN(text, "\n"+sheetHeading, maxSheets) {
		name, rows, _ := strings.Cut(part, "\n")
		sheets = append(sheets, Sheet{Name: name, Text: rows})
	}
	return sheets
}

func onlyName(r rune) rune {
	if strings.ContainsRune(",;|\t\n\"", r) {
		return ' '
	}
	return r
}

// readSheet leaves out empty rows, and counts the cells that have a value.
func readSheet(book *excelize.File, sheet string) (rows [][]string, cells int, err error) {
	stream, err := book.Rows(sheet)
	if err != nil {
		return nil, 0, err
	}
	defer stream.Close()
	merged, err := mergedLabels(book, sheet)
	if err != nil {
		return nil, 0, err
	}
	var running []mergedLabel
	size, formats := 0, formats{book: book, kinds: map[int]formatKind{}}
	for number := 1; stream.Next(); number++ {
		row, err := stream.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, 0, err
		}
		if number > maxSheetRows && len(row) > 0 || number > excelize.TotalRows {
			return nil, 0, fmt.Errorf("it has over %d rows", maxSheetRows)
		}
		for column, cell := range row {
			size, row[column] = size+len(cell)+1, formats.show(sheet, column+1, number, cell)
		}
		isEmpty := filled(row) == 0
		running = append(slices.DeleteFunc(running, func(m mergedLabel) bool { return m.last < number }), merged[number]...)
		for _, m := range running[:min(len(running), maxColumns)] {
			if isEmpty {
				break
			}
			row = append(row, make([]string, max(m.column-len(row), 0))...)
			size, row[m.column-1] = size+len(m.text), m.text
		}
		if size > maxSheetBytes || len(row) > maxColumns {
			return nil, 0, fmt.Errorf("it has over %d columns, or over %d bytes of text", maxColumns, maxSheetBytes)
		}
		if filled(row) > 0 {
			rows, cells = append(rows, row), cells+filled(row)
		}
	}
	return rows, cells, stream.Error()
}

// mergedLabel is a text whose cell is merged with those below it, down to the row last.
type mergedLabel struct {
	column, last int
	text         string
}

// mergedLabels lists them by their second row. A merged number is left out, since it must count only once.
func mergedLabels(book *excelize.File, sheet string) (map[int][]mergedLabel, error) {
	ranges, err := book.GetMergeCells(sheet, true)
	labels := map[int][]mergedLabel{}
	for _, cells := range ranges[:min(len(ranges), maxSheetRows)] {
		// A range that cannot be read has the coordinates -1.
		column, first, _ := excelize.CellNameToCoordinates(cells.GetStartAxis())
		right, last, _ := excelize.CellNameToCoordinates(cells.GetEndAxis())
		if column != right || last <= first || column < 1 || column > maxColumns {
			continue
		}
		stored, _ := book.GetCellValue(sheet, cells.GetStartAxis(), excelize.Options{RawCellValue: true})
		if text := (formats{book: book, kinds: map[int]formatKind{}}).show(sheet, column, first, stored); !IsNumber(text) {
			labels[first+1] = append(labels[first+1], mergedLabel{column, last, text})
		}
	}
	return labels, err
}

// evened makes the rows equally long, and drops the empty columns to their left.
func evened(rows [][]string) [][]string {
	left, width := maxColumns, 0
	for _, row := range rows {
		left, width = min(left, slices.IndexFunc(row, func(cell string) bool { return !isBlank(cell) })), max(width, len(row))
	}
	if checkSize(len(rows), width) != nil { // Read will say so.
		return rows
	}
	for i, row := range rows {
		rows[i] = append(row, make([]string, width-len(row))...)[left:]
	}
	return rows
}
