package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// outline writes a table as "a|b / 1|2".
func outline(t Table, err error) string {
	if err != nil {
		return err.Error()
	}
	lines := []string{strings.Join(t.Columns, "|")}
	for _, row := range t.Rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	return strings.Join(lines, " / ")
}

func TestReadsTablesAsPeopleSaveThem(t *testing.T) {
	const plain = "who|stars / Ann|4 / Bo, Jr|5"
	for text, want := range map[string]string{
		"who,stars\nAnn,4\n\"Bo, Jr\",5":                                        plain,
		"\ufeffwho;stars\r\nAnn;4\r\n\r\nBo, Jr;5\r\n;\r\n":                     plain,
		"sep=;\nwho;stars;\nAnn;4;\nBo, Jr;5;":                                  plain,
		"Survey, spring\n\nwho\tstars\nAnn\t4\nBo, Jr\t5\nTotal\t9":             plain,
		"# Exported today\nReport,\n,\nwho, stars\n,pts\nAnn, 4\n\"Bo, Jr\", 5": plain,
		"| who | stars |\n|---|--:|\n| Ann | 4 |\n| Bo, Jr | 5 |":               plain,
		`{"who":"Ann","stars":4}` + "\n\n" + `{"stars":5,"who":"Bo, Jr"}`:       plain,
		`[{"who":"Ann","stars":4}, {"who":"Bo, Jr","stars":5}]`:                 plain,
		`{"a":{"b":1.10},"c":null}` + "\n" + `{"d":[1]}`:                        "a.b|c|d / 1.10|| / ||[1]",
		"Details,,Values\nwho,town,stars\nAnn,Oslo,4\nBo,Rome,5":                "who|town|stars / Ann|Oslo|4 / Bo|Rome|5",
		",review\n0,Fine\n1,Bad":                                                "column 1|review / 0|Fine / 1|Bad",
		"BTC,0.5\nETH,2":                                                        "column 1|column 2 / BTC|0.5 / ETH|2",
		"shop,2023,2024\nA,1,2":                                                 "shop|2023|2024 / A|1|2",
		"text\tn\n\"Good\" she said\t1\n\"open\t2\n5\" wide\t3":                 "text|n / \"Good\" she said|1 / \"open|2 / 5\" wide|3",
		"a,a\nx,1\ny": "a|a 2 / x|1 / y|",
		"Great phone, fast\nBad, it broke\nFine, I guess": "item / Great phone, fast / Bad, it broke / Fine, I guess",
		"Cost 1,200\nPaid 3,400":                          "item / Cost 1,200 / Paid 3,400",
		"review\nGood, cheap\n\"Bad,\nslow\"\nOk, fine":   "review / Good, cheap / Bad,\nslow / Ok, fine",
		"mark\n4,5\n3,25":                                 "mark / 4,5 / 3,25",
		"Reviews:\n1. Good\nand cheap\n\n2. Bad":          "item / Good and cheap / Bad",
		"Good\nBad\n\nFine\nPoor":                         "item / Good / Bad / Fine / Poor",
		"It was\nvery good.\n\nBad.":                      "item / It was\nvery good. / Bad.",
		`"Loved it", "Hated it" and "Meh"`:                "item / Loved it / Hated it / Meh",
		"One sentence, and no more.":                      ErrNotTable.Error(),
		"id,review\n1,Good\n2,Bad, slow\n3,Ok":            `line 3 of the table has 3 cells, and its header has 2; put a cell that has "," in quotation marks`,
		`{"a":1}` + "\n" + `{"a":` + "\n":                 "line 2 is not valid JSON: unexpected EOF",
	} {
		if got := outline(Read(text)); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestAnyTableSurvivesBeingSaved(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"good", "très", "难吃", ", ", ";", "\t", "|", `"`, "\n", "\n\n", " ", "12", "#", "'"}
	for range 500 {
		want := Table{Columns: []string{"id", "review", "Shop name", "Q 1"}[:2+random.IntN(3)]}
		for i := range 1 + random.IntN(8) {
			row := []string{fmt.Sprint(i)}
			for range want.Columns[1:] {
				cell := ""
				for range random.IntN(6) {
					cell += pieces[random.IntN(len(pieces))]
				}
				row = append(row, strings.TrimSpace(cell))
			}
			want.Rows = append(want.Rows, row)
		}
		var text strings.Builder
		text.WriteString([]string{"", "A title\n\n", "\ufeff", "# exported\n"}[random.IntN(4)])
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = []rune(",;\t")[random.IntN(3)], random.IntN(2) == 0
		if err := w.WriteAll(append([][]string{want.Columns}, want.Rows...)); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(text.String()); err != nil || !reflect.DeepEqual(got.Columns, want.Columns) || !reflect.DeepEqual(got.Rows, want.Rows) {
			t.Fatalf("%q\n got %q\nwant %q", text.String(), outline(got, err), outline(want, nil))
		}
		junk := ""
		for range random.IntN(30) {
			junk += pieces[random.IntN(len(pieces))]
		}
		got, _ := Read(junk)
		for _, row := range got.Rows {
			if len(row) != len(got.Columns) {
				t.Fatalf("%q gives a row of %d cells under %d columns", junk, len(row), len(got.Columns))
			}
		}
	}
}

func TestNumbers(t *testing.T) {
	for cells, want := range map[string]string{
		"1,234.5|2,000|(3)|4-|−5|1e3|７": "1234.5 2000 -3 -4 -5 1000 7",
		"1.234,5|2.000|1\u00a0234,5":    "1234.5 2000 1234.5",
		"0,125|1,500|n/a||#DIV/0!|NaN":  "0.125 1.5 - - - -",
		"$1,200.00|-$3|4|1,23,456":      "1200 -3 4 123456 $",
		"1 star|2 stars|2024-01-02":     "1 2 - star",
		"1,500|2":                       `"1,500" in row 1 may be 1500 or 1.5`,
		"1.5|2,5|1.500":                 `"1.500" in row 3 may be 1.5 or 1500`,
		"500|2k":                        "by row 2, some numbers are in k and some have no unit",
		"5 kg|300 g":                    `"300 g" in row 2 is in g, and earlier rows are in kg`,
	} {
		table := Table{Columns: []string{"n"}, Separator: ';'}
		for cell := range strings.SplitSeq(cells, "|") {
			table.Rows = append(table.Rows, []string{cell})
		}
		numbers, err := table.Numbers(0, 0)
		var got []string
		for _, value := range numbers.Values {
			if got = append(got, "-"); value != nil {
				got[len(got)-1] = Decimal(value)
			}
		}
		if got = append(got, numbers.Unit); err != nil {
			got = []string{err.Error()}
		}
		if got := strings.TrimSpace(strings.Join(got, " ")); got != want {
			t.Errorf("%s\n got %s\nwant %s", cells, got, want)
		}
	}
}

func TestNoCellIsWrittenAsAFormula(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out)
	err := errors.Join(w.Write([]string{"=1+1", " @x", "+cmd|a", "-2+3", "-0.5", "a;=b", "\x1b=c", "a - b"}), w.Flush())
	if want := "'=1+1,\" '@x\",'+cmd|a,'-2+3,-0.5,a;'=b,'=c,a - b\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestReadsAWorkbookAsItIsStored(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("Data")
	rounded, _ := book.NewStyle(&excelize.Style{NumFmt: 3})
	percent, _ := book.NewStyle(&excelize.Style{NumFmt: 9})
	var saved bytes.Buffer
	err = errors.Join(err, book.SetCellValue("Sheet1", "A1", "Read me"), book.SetCellValue("Data", "B2", "Sales"),
		book.SetSheetRow("Data", "B4", &[]any{"day", "amount", "share", "code", "paid"}),
		book.SetSheetRow("Data", "B5", &[]any{time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), 1234.56, 0.07, "007", true}),
		book.SetCellStyle("Data", "C5", "C5", rounded), book.SetCellStyle("Data", "D5", "D5", percent), book.Write(&saved))
	if err != nil {
		t.Fatal(err)
	}
	text, err := FromXLSX(saved.Bytes())
	if got, want := outline(Read(text)), "day|amount|share|code|paid / 2024-03-01|1234.56|7%|007|TRUE"; err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := FromXLSX(saved.Bytes()[:200]); err == nil {
		t.Error("half a workbook was read")
	}
}

func TestTotalsAreNotRows(t *testing.T) {
	for text, want := range map[string]string{
		"dept,item,cost\nIT,PC,10\nIT,Pad,2\nIT Total,,12\nHR,Book,3\nTotal HR,,3\nGrand Total,,15": "10 2 3",
		"item;cost\nPC;1.000,5\nPad;2\nTotal IT;1.002,5\nBook;3\nPen;1\nTotal costs (EUR);1.006,5":  "1.000,5 2 3 1",
		"dept,item,cost\nIT,PC,10\nIT,Pad,2\nIT,Subtotal,12\nHR,Book,3":                             "10 2 3",
		"item,cost\nPC,10\nPad,2\n,12":                          "10 2",
		"item,cost\nPC,10\nPad,2\n,5":                           "10 2 5",
		"shop,cost\nAldi,5\nTotal Wine,5\nLidl,2\nTotal Wine,9": "5 5 2 9",
		"review,stars\nAverage,3\nA total waste,1\nGood,4":      "3 1 4",
	} {
		if got, err := Read(text); err != nil || strings.Join(got.Column(len(got.Columns)-1), " ") != want {
			t.Errorf("%q gives %s", text, outline(got, err))
		}
	}
}

func TestEverySheetIsKeptAndAMergedLabelIsInEachOfItsRows(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("Staff")
	var saved bytes.Buffer
	err = errors.Join(err, book.SetSheetRow("Sheet1", "A1", &[]any{"dept", "item", "budget"}), book.SetSheetRow("Sheet1", "A2", &[]any{"IT", "PC", 10}),
		book.SetCellValue("Sheet1", "B3", "Pad"), book.MergeCell("Sheet1", "A2", "A3"), book.MergeCell("Sheet1", "C2", "C3"),
		book.SetSheetRow("Staff", "A1", &[]any{"name", "age"}), book.Write(&saved))
	if err != nil {
		t.Fatal(err)
	}
	text, err := FromXLSX(saved.Bytes())
	if want := []Sheet{{"Sheet1", "dept,item,budget\nIT,PC,10\nIT,Pad,"}, {"Staff", "name,age\n"}}; err != nil || !reflect.DeepEqual(Sheets(text), want) {
		t.Errorf("got %q, %v", text, err)
	}
}
