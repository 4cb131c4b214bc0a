package tabular

import (
	"testing"

	"souk/internal/platform/document"
	"souk/manager/internal/plan"
)

const (
	orderLines = "Order No,Customer,Item,Qty,Unit Price,Total,Ship Date\n1,Acme,Chair,4,$50,$200,2024-01-10\n2,Globex,Desk,1,$300,$300,2024-02-03\n3,Acme,Chair,2,$55,$110,2024-03-01\n"
	staffList  = "Name,Department,Salary,Age,Remote,Email\nAnn,Sales,95000,34,TRUE,a@example.com\nBob,Sales,60000,45,FALSE,\nCy,HR,70000,29,TRUE,n/a\n"
)

func TestAColumnOfYesAndNoChoosesRows(t *testing.T) {
	check(t, "Rating,Review,Verified\n5,Good,yes\n1,Bad,no\n,Fine,yes\n4,Nice,yes\n", `
		how many verified reviews => math(1 + 1 + 1)
		how many are not verified => math(1)
		average rating of verified reviews => math((5 + 4) / 2)
		average rating of unverified reviews => math((1) / 1)
		average rating by verified => math((5 + 4) / 2) math((1) / 1)
		sentiment of the verified reviews => sentiment(Good|-|Fine|Nice)
		how many reviews have no rating => math(1)
		how many people gave 4 stars or more => math(1 + 1)`)
	check(t, "How satisfied are you?,Would you recommend us?,Any comments?\n9,Yes,Great staff and food\n3,No,\n7,Yes,\n5,Maybe,The wait was long\n", `
		how many would recommend us => math(1 + 1)
		how many would not recommend us => math(1)
		what percent said no => math(1 / 4 * 100)
		how many left a comment => math(1 + 1)
		how many comments are there => math(1 + 1)
		average satisfaction => math((9 + 3 + 7 + 5) / 4)`)
	check(t, "plan,churned\nPro,1\nPro,0\nPro,0\nFree,1\n", `how many Pro rows churned => math(1)`)
}

func TestNoNamedColumnIsPassedOver(t *testing.T) {
	check(t, orderLines, `
		how many orders were shipped => no
		total qty shipped => no`)
	check(t, staffList, `
		how many have an email => math(1)
		how many are missing an email => math(1 + 1)
		how many in Sales are of age => no`)
}

func TestNegatedValues(t *testing.T) {
	check(t, "id,status\n1,paid\n2,unpaid\n3,overdue\n", `
		how many are unpaid => no
		how many are not paid => math(1 + 1)
		how many rows where status is unpaid => math(1)`)
	check(t, "id,status\n1,Not started\n2,Done\n3,Open\n", `how many are not started => math(1)`)
}

func TestARowMayBeManyThings(t *testing.T) {
	check(t, orderLines, `
		how many chairs did we sell => ask Using the "Qty" column
		how many chair orders => math(1 + 1)
		how many items were ordered in total => math(4 + 1 + 2)
		total price of the chairs => ask Times "Qty" / Using the "Unit Price" column
		total price of the chairs, times "Qty" => math(200 + 110)
		average price of the chairs => math((50 + 55) / 2)`)
	check(t, "product,price,in_stock\nPen,2,100\nInk,25,3\n", `
		how many pens are in stock => math(100)
		total stock value => math(200 + 75)
		cheapest product => math(min(2, 25))`)
}

func TestCoinsAreNotAddedToOtherCoins(t *testing.T) {
	check(t, "Coin,Amount,Wallet\nBTC,0.5,Ledger\nXLM,100,Ledger\nBTC,0.25,Phone\n", `
		total amount => ask By "Coin"
		average amount => ask By "Coin"
		total amount by wallet => no
		how much BTC do I have => math(0.5 + 0.25)
		how many XLM do I hold => math(100)`)
}

func TestTheColumnMayGoUnsaid(t *testing.T) {
	check(t, orderLines, `
		how much did Acme spend => ask Using the "Qty" column / Using the "Unit Price" column / Using the "Total" column
		total by customer => math(200 + 110) math(300)
		which customer spent the most, using the "Total" column => math(max(310, 300))
		what was the biggest order => ask Using the "Qty" column / Using the "Unit Price" column / Using the "Total" column
		how many orders over $150 => ask Using the "Unit Price" column / Using the "Total" column
		total qty since February => math(1 + 2)
		total qty before March 2024 => math(4 + 1)
		total qty after February 5 => math(2)
		how many people bought chairs => ask Counting rows`)
	check(t, staffList, `
		how many employees are remote => math(1 + 1)
		how many people work in sales => math(1 + 1)
		how many earn more than 65k => math(1 + 1)
		how many are over 30 => ask Using the "Salary" column / Using the "Age" column
		who earns the most => math(max(95000, 60000, 70000))
		who is the youngest => math(min(34, 45, 29))`)
	check(t, "city,population\nOslo,700\n", `how many people in Oslo => no`)
}

func TestSpending(t *testing.T) {
	check(t, "Category,Amount,Paid\nFood,12,yes\nRent,800,no\nFood,40,no\n", `
		spending by category, using the "Amount" column => math(12 + 40) math(800)
		what's my biggest expense? => ask Using the "Amount" column
		how many expenses are under 30 => ask Counting rows
		total unpaid => math(800 + 40)`)
	check(t, "Category,Amount\nFood,-12\nRent,-800\n", `my biggest expense => no`)
	check(t, "Type,Amount\nIncome,900\nExpense,40\nExpense,2\n", `
		how much did I spend => no
		total expenses => math(40 + 2)`)
}

func TestACountIsNotTakenForAnotherFigure(t *testing.T) {
	check(t, "Ticket,Agent,Team,Hours,Resolved\n1,Ann,Red,2,Y\n2,Bob,Red,9,N\n3,Ann,Blue,4,Y\n", `
		which agent has the most tickets => math(max(2, 1))
		which team has the most agents => no
		average number of tickets per agent => no
		average tickets per agent => no
		average hours per ticket => math((2 + 9 + 4) / 3)
		how many tickets took more than 3 hours => math(1 + 1)
		how many tickets are resolved and unresolved => no`)
	check(t, "Product,Rating,Review\nFan,5,Good\nFan,,Bad\nPan,2,Bad\n", `
		which product has the most reviews => math(max(2, 1))
		how many ratings are there => math(1 + 1)
		how many products have negative reviews => no
		how many have a positive rating => no
		how many negative reviews are about the fan => sentiment(Good|Bad|-) negative`)
	check(t, orderLines, `
		total number of orders => math(1 + 1 + 1)
		how many units did Acme buy => math(4 + 2)
		how many did we sell, using the "Qty" column => math(4 + 1 + 2)
		which item sold the most, using the "Qty" column => math(max(6, 1))
		which customer bought the most items => ask Using the "Qty" column / Using the "Unit Price" column / Using the "Total" column
		how many chairs are over $52 => ask Using the "Unit Price" column / Using the "Total" column`)
}

func TestABankStatement(t *testing.T) {
	check(t, "Date,Payee,Debit,Credit,Balance\n2024-01-02,Employer,,200,250\n2024-01-05,Grocer,40,,210\n", `
		total balance => ask Using the "Balance" column
		total debit at Grocer => math(40)
		how many debits => math(1)
		how many transactions are there => math(1 + 1)`)
}

func TestAShareIsOfTheRowsNamedFirst(t *testing.T) {
	check(t, orderLines, `
		what percentage of orders are from Acme => math(2 / 3 * 100)
		what percentage of Acme orders have a total above 150 => math(1 / 2 * 100)
		what share of orders in February were from Globex => math(1 / 1 * 100)
		what percent of the 2020 orders are from Acme => no
		what percent of orders were from Acme in March => no`)
}

func TestFiguresThatWouldMislead(t *testing.T) {
	check(t, "Room,Price per night,Cost,Returns,Margin %\nDouble,100,60,2,40\nDouble,90,50,0,44\nSuite,150,70,1,53\n", `
		total price => ask Using the "Price per night" column
		total margin => ask Using the "Margin %" column
		total cost of returns => no
		total cost and returns => math(60 + 50 + 70) math(2 + 0 + 1)
		how many double rooms => math(1 + 1)`)
	check(t, orderLines, `
		how many Acme chairs => math(4 + 2)
		total chairs => ask Using the "Qty" column / Using the "Unit Price" column / Using the "Total" column
		total for chairs => math(200 + 110)`)
}

func TestAQuestionWithNoStatistic(t *testing.T) {
	check(t, "Date,Rep,Item,Unit Price,Revenue,Clicks\n2024-01-05,Ann,Fan,5,50,3\n2024-02-09,Ann,Fan,5,20,4\n2024-04-01,Bob,Pan,9,90,1\n", `
		Bob's revenue => math(90)
		revenue for Ann => math(50 + 20)
		the revenue of a fan => ask In total / On average
		unit price of the fan => math((5 + 5) / 2)
		clicks by rep => math(3 + 4) math(1)
		revenue per click => math((50 + 20 + 90) / 8)
		highest revenue per click => no
		highest revenue by clicks => no
		what share of revenue came from Bob => math((90) / 160 * 100)
		who is in Q1 => math(1)
		revenue from 9 February => no
		revenue from 9 February to 1 April => math(20 + 90)
		how many rows are in January, and also in April => no
		how many clicks did we lose => ask With no regard to "lose"
		how many clicks did we lose, with no regard to "lose" => math(3 + 4 + 1)
		how many lost clicks => no
		how many reps including Bob => no
		what is still outstanding? => no
		research solar panels => other
		price of BTC => other`)
	check(t, "Year,Revenue 2023,Revenue 2024\n2023,1,2\n2024,4,8\n", `
		total 2024 revenue => math(2 + 8)
		total revenue in 2023 and 2024 => no`)
}

func TestAFileNameMaySayWhatItsAmountsAre(t *testing.T) {
	const text = "Payee,Amount\nLidl,12\nShell,40\n"
	for name, isKnown := range map[string]bool{"expenses-2025.csv": true, "export.csv": false, "income.csv": false, "income_and_expenses.csv": false} {
		for query, isOfSpending := range map[string]bool{"how much did I pay Lidl": true, "how much did Lidl pay me": false} {
			p, _ := Plan(plan.Request{Query: query, Text: text, Files: []plan.File{{Name: name, Kind: document.Table, Text: text}}, Roles: market()})
			if isPlanned := len(p.Steps) > 0; isPlanned != (isKnown && isOfSpending) {
				t.Errorf("%s, in %s: got %+v", query, name, p)
			}
		}
	}
}
