package tabular

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"souk/internal/platform/document"
	"souk/manager/internal/plan"
)

// The added words include those that the planner knows in other places, and the names of columns that the request has no use for.
func TestAnAddedWordChangesThePlanOrDeclinesIt(t *testing.T) {
	const shop = "City,Manager,Due Date,Rating,Cost,Comment\nOslo,Ann,2024-01-05,5,10,Great\nRome,Ann,2023-02-01,1,25,Awful\nOslo,Bob,2023-03-09,2,7,Slow\nRome,Bob,2024-03-09,4,3,Fine\n"
	words := strings.Fields(`work need want like know show right out given below earned sold spent bought expenses answered said placed hold
		complaints tickets questions emails quotes titles new mark managers due purple refunded urgent yesterday`)
	conditions := []string{"for Bob", "where manager is Ann", "except Ann", "in 2023", "that were returned", "from last week", "if it rained"}
	random := rand.New(rand.NewPCG(1, 2))
	for text, requests := range map[string][]string{
		shop: {
			"the average rating", "what is the total cost", "how many rows are there", "how many are from Oslo", "total cost by city", "highest cost",
			"which city has the highest total cost", "what percent of rows are from Rome", "how many are negative", "how many rows have a rating above 1",
			"sentiment of each review", "translate the comment column into French",
		},
		"Coin,Amount\nBTC,0.5\nXLM,100\n": {"what is my portfolio worth", "total amount by coin"},
	} {
		for _, request := range requests {
			before, parts := outline(t, request, text), strings.Fields(request)
			if !strings.Contains(before, "(") {
				t.Fatalf("%s: %s", request, before)
			}
			var longer []string
			for _, word := range words {
				at := 2 + random.IntN(len(parts)-1) // "Show" may open a request.
				longer = append(longer, strings.Join(slices.Insert(slices.Clone(parts), at, word), " "))
			}
			for _, condition := range conditions {
				longer = append(longer, request+" "+condition)
			}
			for _, query := range longer {
				if outline(t, query, text) == before && captionsOf(query, text) == captionsOf(request, text) {
					t.Errorf("%q is read as %q", query, request)
				}
			}
		}
	}
}

func captionsOf(query, text string) string {
	p, _ := Plan(plan.Request{Query: query, Text: text, Roles: market()})
	return fmt.Sprint(p.Notes, p.Figures)
}

func TestWordsThatHaveAUseAreKept(t *testing.T) {
	check(t, "product,rating,review\nFan,5,Good\nFan,1,Bad\nPan,4,Fine\n", `
		average rating of products => ask By "product"
		I'd like to know how many reviews are negative => sentiment(Good|Bad|Fine) negative
		summarize each review in two bullet points => summarize(bullets,2,Good|bullets,2,Bad|bullets,2,Fine)`)
}

func TestAVerbNeedsAColumnThatSaysIt(t *testing.T) {
	check(t, "Category,Amount\nFood,12\nRent,800\n", `
		how much did I earn => ask Using the "Amount" column
		total amount earned => ask Using the "Amount" column
		total points => no
		how many complaints => no
		can you tell me the total => math(12 + 800)`)
	check(t, "Month,Income,Expenses\nJan,900,40\nFeb,800,2\n", `
		how much did I earn => math(900 + 800)
		how much did I spend => math(40 + 2)`)
}

func TestAnAveragePerGroupHasTwoReadings(t *testing.T) {
	check(t, "Month,Sales,Rating\nJan,10,5\nJan,20,3\nFeb,60,1\n", `
		average sales per month => ask With a figure for each / As the mean of their totals
		average sales per month, as the mean of their totals => math((30 + 60) / 2)
		average sales by month => math((10 + 20) / 2) math((60) / 1)
		average rating per month => math((5 + 3) / 2) math((1) / 1)`)
	check(t, sales, `average revenue per month, as the mean of their totals => math((150 + 500 + 400) / 3)`)
}

func TestASpreadsheetOfOneColumnHasAHeader(t *testing.T) {
	for text, rows := range map[string]int{
		"query\nred shoes\nblue hat\n": 2, "# Sheet: A\nquery\nred shoes\nblue hat\n": 2, "What did you think of it?\nGood\nBad\n": 2,
		"I loved every minute of it\nGood\nBad\n": 3, "Good\nBad\nGood\n": 3, "Great!\nBad\n": 2,
	} {
		p, _ := Plan(plan.Request{Query: "sentiment of each row", Text: text, Files: []plan.File{{Kind: document.Table, Text: text}}, Roles: market()})
		if p.Table == nil || p.Table.Rows != rows || !strings.Contains(strings.Join(p.Notes, " "), "first line") {
			t.Errorf("%q: got %+v", text, p)
		}
	}
}

func TestAPartOfANameIsNotAlwaysTheColumn(t *testing.T) {
	check(t, "Max Heart Rate,Revenue Target,Annual Salary,Distance km,Hours Worked\n170,5,10,3,7\n150,6,20,4,8\n", `
		lowest heart rate => ask Using the "Max Heart Rate" column
		average max heart rate => math((170 + 150) / 2)
		total revenue => ask Using the "Revenue Target" column
		total salary => math(10 + 20)
		total distance => math(3 + 4)
		total hours => math(7 + 8)`)
}

func TestWhatIsCountedIsNotGuessed(t *testing.T) {
	check(t, "Trip ID,Teacher,Passed,Gift,Absences,Qty\n1,Kim,yes,50,2,7\n2,Kim,no,20,3,8\n", `
		how many trips are there => math(1 + 1)
		how many teachers passed => no
		total number of gifts => no
		average number of gifts => no
		total number of absences => math(2 + 3)
		how many items => ask Using the "Qty" column / Counting rows`)
}

func TestARowWithNothingToCompareIsKeptOnlyByAnException(t *testing.T) {
	check(t, "date,amount,tip\n2026-03-01,8,1\n,n/a,2\n2026-04-09,3,4\n", `
		total tip where amount is over 5 => math(1)
		total tip not in March => math(4)
		total tip except in March => math(2 + 4)
		how many rows have amount not over 5, using the amount column => math(1)`)
}

func TestEachNumberOfAConditionIsReadInTheColumnsUnit(t *testing.T) {
	check(t, "item,change,price,discount\nfan,5,$6,0.2\npan,7,$4,0.05\npot,-2,$9,0.15\n", `
		total price where change is between -5 and 5 => math(6 + 9)
		total price where change is between 7 and 5 => math(6 + 4)
		total price where change is 5 or -2 => math(6 + 9)
		total price where change is between 1.500 and 6 => no
		total price where change is 5 or 1.500 => no
		total change where price is over $5 => math(5 + (-2))
		total change where price is over €5 => no
		total price where discount is over 0.1 => math(6 + 9)
		total price where discount is over 10% => no`)
	check(t, "name,height,sales,visits\nAnn,1.7,5k,900\nBo,2.1,120k,4000\n", `
		total visits where height is over 2m => no
		total visits where sales is over 6k => no
		total visits where sales is over 60000 => no
		total visits where sales is over 6 => math(4000)
		total height where visits is over 1k => math(2.1)`)
	check(t, "1.7\n2.1\n1.9\n", `how many are over 2m => no`)
}
