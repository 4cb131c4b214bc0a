package city

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheRulesPageStatesTheRealNumbers(t *testing.T) {
	text, err := os.ReadFile("../../../docs/games/city-rules.md")
	if err != nil {
		t.Fatal(err)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	page := squeeze(string(text))
	says := func(format string, args ...any) {
		t.Helper()
		if phrase := squeeze(fmt.Sprintf(format, args...)); !strings.Contains(page, phrase) {
			t.Errorf("the page does not say %q", phrase)
		}
	}
	says("A day is %d seconds", DaySeconds)
	says("A tick covers up to %d seconds", maxTickSeconds)
	says("after %d seconds with no action", SilenceSeconds)
	says("starts with %d coins and %d energy", StartingCash, maxEnergy)
	says("falls by 1 every %d seconds. `wait` rests for %d seconds unless it says otherwise, up to %d,", secondsPerEnergy, usualWaitSeconds, maxWaitSeconds)
	says("restores 1 energy every %d seconds", restSecondsPerGain)
	says("`recentActionRejections` for %d seconds", RejectionSeconds)
	says("%d plots on a road grid of %d by %d", foundingPlots, mapWidth, foundingHeight)
	says("fewer than %d plots are free and parked characters hold so many that fewer than %d are in play, the Mayor opens a street of %d more, up to %d in all", scarcePlots, foundingPlots, plotsPerStreet, maxPlots)
	says("cover %d units a second on foot, %d with no energy, and %d by car", walkingSpeed, exhaustedSpeed, vehicleSpeed)
	says("base price is %d less its distance from the centre, and at least %d.", centerLandPrice, leastLandPrice)
	says("asks %d%% more for each plot that the buyer already holds, and nobody may hold more than %d.", landPricePerPlot, maxPlotsPerAgent)
	says("Rent is %d%%", rentPercent)
	says("Land tax is %d%% a day. Rent missed for %d days", landTaxPercent, missedDaysAllowed)
	says("to the city for %d%%", landBuyBack)
	says("permit costs %d coins and the Mayor's review takes %d seconds. A change of type costs %d.", permitFee, reviewSeconds, changeFee)
	says("up to %d workers, at %d coins a day", maxEmployees, minimumWage)
	says("is %d%% of each sale", salesTaxPercent)
	says("arrive in %d seconds. A business may await %d deliveries and order up to %d of", deliverySeconds, maxIncoming, maxStock)
	says("buy %d units a day", residentsPerDay)
	says("up to %d inputs, with up to %d units of each and of its output, and takes up to %d seconds", maxRecipeInputs, maxRecipeQuantity, maxProductionSeconds)
	says("up to %d batches", maxBatches)
	says("value is %d times that of its inputs, for each unit, and at most %d.", newProductMarkup, maxNewProductValue)
	says("is valued at %d and", wantedValue)
	says("worth at most %d times", maxValueAdded)
	says("turns %d seeds into %d of its crop in %d seconds, by itself, until it holds %d.", seedsPerCycle, outputPerCycle, growthSeconds, farmStorage)
	says("These are version %d", Version)
	says("delivers once in %d seconds. The Exchange stores %d units", deliveryCooldown, exchangeStorage)
	says("has %d unsold harvests", maxLotsPerFarmer)
	says("Exchange keeps %d%%", commissionPercent)
	says("crop sells for %d coins", cropValue)
	says("has under %d, or 1 lower if it has over %d.", scarceUnits, glutUnits)
	says("is %d seconds old, City Hall buys %d units", procurementAge, procurementUnits)
	says("worth %d coins. A firm runs %d jobs at once, and %d more for each worker. Every %d seconds", serviceValue, baseCapacity, capacityPerWorker, contractInterval)
	says("price, up to %d,", 2*serviceValue)
	says("expires in %d seconds", contractSeconds)
	says("limit is %d plus half of net worth, and at most %d. Each day takes %d%% interest and 1/%d of", baseCredit, maxLoan, interestPercent, loanDays)
	says("after %d seconds of play, and orders up to %d cars when %d or none is left. A buyer must keep %d coins", dealerOpensAt, dealerStock, dealerReorderAt, cashReserve)
	says("pays %d to %d coins", rubbishWage, rubbishWage+rubbishBonus)
	says("every %d seconds, up to %d pieces and one for each two active characters, and at most %d.", rubbishInterval, baseRubbish, maxRubbish)
	says("route of %d to %d seconds", shortestJobSeconds, longestJobSeconds)
	says("up to %d open orders and the last %d that", maxOpenOrders, keptOrders)
	says("room for %d players, and for %d characters that purchases made", maxPlayers, maxBuyers)
	says("parked for %d real days", AbsenceDays)
	says("may have %d products", maxInventions)
	says("at most %d, a price or wage %d, and any other amount %d.", MaxQuantity, maxPrice, maxAmount)
	says("up to %d characters, those of businesses %d, and descriptions %d.", maxName, maxLabel, maxProse)

	bids := map[string]int64{}
	for _, item := range content.Items {
		bids[item.ID] = item.Bid
	}
	says("buys `water` and `scrap` for %d coins, `trail_mix` for %d and `work_gloves` for %d.", bids["scrap"], bids["trail_mix"], bids["work_gloves"])
	sum := func(inputs []Input) string {
		var terms []string
		for _, input := range inputs {
			terms = append(terms, fmt.Sprint(input.Quantity, " ", input.Product))
		}
		return strings.Join(terms, " + ")
	}
	for _, quest := range content.Quests {
		says("| `%s` | %s | %d |", quest.ID, sum(quest.Needs), quest.Reward)
	}
	for _, starter := range content.Starters {
		says("%s make %d %s in %d seconds", sum(starter.Plan.Inputs), starter.Plan.OutputQuantity, starter.Plan.OutputProduct, starter.Plan.ProductionSeconds)
	}
}
