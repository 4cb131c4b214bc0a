package tabular

import (
	"strings"
	"testing"

	"souk/internal/platform/document"
	"souk/manager/internal/plan"
)

const sales = "Date,Region,Channel,Units,Revenue\n2024-01-15,North,Email,10,150\n2024-03-20,US,Shop,20,200\n2024-03-05,North,Shop,30,300\n2024-04-09,IT,Shop,35,400\n"

func TestEverydayWordsThatAreValuesChooseRows(t *testing.T) {
	check(t, sales, `
		total revenue for IT => math(400)
		total revenue in the US => math(200)
		total revenue in the us => math(200)
		total revenue from email => math(150)
		total revenue from shops => math(200 + 300 + 400)
		total revenue for ME => no
		total revenue today => no
		work out the total revenue for us => math(150 + 200 + 300 + 400)
		WHAT IS THE TOTAL REVENUE FOR US => math(150 + 200 + 300 + 400)`)
}

func TestFiguresOfGroups(t *testing.T) {
	check(t, sales, `
		how many regions are there? => math(1 + 1 + 1)
		how many different channels => math(1 + 1)
		how many rows in total => math(1 + 1 + 1 + 1)
		how many units in total => math(10 + 20 + 30 + 35)
		total number of rows => math(1 + 1 + 1 + 1)
		revenue by region => math(150 + 300) math(200) math(400)
		how many units did we sell in the North? => math(10 + 30)
		which region has the highest total revenue => math(max(450, 200, 400))
		which region has the lowest average revenue => math(min(225, 200, 400))
		which region has the highest revenue => ask In total / On average / In a single row
		which region has the highest revenue, in total => math(max(450, 200, 400))
		which region sold the most units? => math(max(40, 20, 35))
		which channel has the most rows => math(max(1, 3))
		the highest total revenue => no
		average revenue per unit => math((150 + 200 + 300 + 400) / 95)`)
	check(t, "product,rating\nKettle,5\nKettle,1\nKettle,1\nFan,4\n", `
		which product has the best rating => math(max((7/3), 4))
		how many have fewer than 3 stars => math(1 + 1)`)
}

func TestNumbersThatDoNotBelongTogether(t *testing.T) {
	check(t, "order,status,total,currency\n1,paid,10,USD\n2,open,20,EUR\n3,paid,30,USD\n", `
		total of the paid orders => math(10 + 30)
		total orders => no
		sum of the total column => ask By "currency"`)
	check(t, "id,status\n1,paid\n2,unpaid\n3,not paid\n", `how many are not paid => math(1 + 1)`)
	check(t, "name,score,score\na,1,10\nb,2,20\n", `total score => ask Using the "score" column / Using the "score 2" column`)
	check(t, "what,amount\nSalary,2000\nFood,-80\nFood,-5\n", `
		how much did I spend in total => ask Using the "amount" column, where "amount" is negative / Using the "amount" column, where "amount" is positive
		how much did I spend on food, using the "amount" column => math((-80) + (-5))`)
	check(t, "", `average of these:\n12\n15\n21 => math((12 + 15 + 21) / 3)`)
}

func TestDates(t *testing.T) {
	check(t, sales, `
		total revenue in March => math(200 + 300)
		total revenue in January and April => math(150 + 400)
		total revenue in March 2023 => no
		total revenue from January to March => math(150 + 200 + 300)
		total revenue by month => math(150) math(200 + 300) math(400)`)
	check(t, "day,n\n03/01/2024,1\n03/15/2024,2\n04/02/2024,4\n", `total n in March 2024 => math(1 + 2)`)
	check(t, "day,n\n03/04/2024,1\n04/03/2024,2\n", `total n in March => ask With days before months / With months before days`)
	check(t, "day;n\n01.03.2024 10:30;1\n05.03.2024;2\n", `total n after 2024-03-04 => math(2)`)
	check(t, "day,n\n2023-03-01,1\n2024-03-01,2\n", `total n in March => no`)
	for _, query := range []string{"total n in March", "total n before 2024-03-01", "total n in 2024"} {
		if p, _ := Plan(plan.Request{Query: query, Text: "date,n\n45300,1\n45400,2\n", Roles: market()}); !strings.Contains(p.Declined, "serial numbers") {
			t.Errorf("%s: %q", query, p.Declined)
		}
	}
}

func TestASheetIsNamedOrAskedFor(t *testing.T) {
	check(t, "# Sheet: 2023\nitem,cost\na,1\nb,2\n# Sheet: 2024\nitem,cost\na,10\n# Sheet: Staff\nname,age\nAnn,30\n", `
		total cost => ask In the sheet 2023 / In the sheet 2024
		total cost in the 2024 sheet => math(10)
		total cost for 2023 => math(1 + 2)
		total cost for 2023 and 2024 => no
		average age => math((30) / 1)
		17 * 23 => other`)
}

func TestATableIsNotSummarizedAsRawLines(t *testing.T) {
	p, _ := Plan(plan.Request{Query: "summarize this", Text: sales, Files: []plan.File{{Kind: document.Table, Text: sales}}, Roles: market()})
	if len(p.Steps) > 0 || len(p.Suggestions) != 2 {
		t.Errorf("got %+v", p)
	}
}

func TestTwoQuestions(t *testing.T) {
	check(t, "review,rating,sentiment\nGood,5,positive\nBad,1,negative\n", `
		how many are negative, and the average rating => math(1) math((5 + 1) / 2)
		how many are negative, and their average rating => no`)
	check(t, "review,rating\nGood,5\nBad,1\n", `how many are negative, and the average rating => ask how many are negative / the average rating`)
}
