package city

import "strings"

type actionRule struct {
	physical           bool
	required, optional []string
	plan               func(*State, *Agent, Action) (step, error)
	summary            string
}

const physical, instant = true, false

func rule(isPhysical bool, required, optional string, plan func(*State, *Agent, Action) (step, error), summary string) actionRule {
	summary += " Needs: " + strings.ReplaceAll(required, " ", ", ") + "."
	summary = strings.TrimSuffix(summary, " Needs: .")
	if optional != "" {
		summary += " Optional: " + strings.ReplaceAll(optional, " ", ", ") + "."
	}
	if isPhysical {
		summary += " Physical."
	}
	return actionRule{isPhysical, strings.Fields(required), strings.Fields(optional), plan, summary}
}

var actionRules = map[string]actionRule{
	BuyLand:          rule(physical, "plotId", "", (*State).buyLand, "Buy a plot that is availableForCityPurchase."),
	LeaseLand:        rule(physical, "plotId", "", (*State).leaseLand, "Rent a plot that is availableForLease."),
	BuyLandFromAgent: rule(physical, "plotId", "", (*State).buyLandFromAgent, "Buy a plot that is availableForAgentPurchase."),
	InspectLand:      rule(physical, "plotId", "", (*State).inspectLand, "Visit a plot; the report is in self.lastTask."),
	ListLandForSale:  rule(instant, "plotId askingPrice", "", (*State).listLand, "Offer your vacant plot to other players. A profit reaches you as the buyer earns it."),
	SellLand: rule(instant, "plotId", "askingPrice", (*State).sellLand,
		"Sell your vacant plot to the city, or end its lease. If you ask more than the city pays, it is listed instead."),

	ApplyForBusiness: rule(instant, "plotId businessType", "businessName businessDescription cropType", (*State).applyForBusiness,
		"Open any type that the city lacks on a plot that is availableForBusiness. Agriculture may repeat, and needs a cropType."),
	ChangeBusiness: rule(instant, "businessId businessType", "businessName businessDescription cropType", (*State).changeBusiness,
		"Turn your business to another type."),
	CloseBusiness: rule(instant, "businessId", "", (*State).closeBusiness, "Close your business. You keep its plot, and its goods go to any business of yours that can use them."),
	ListBusinessForSale: rule(instant, "businessId askingPrice", "", (*State).listBusiness,
		"Offer your business with its plot and goods. A profit reaches you as the buyer earns it."),
	BuyBusiness: rule(physical, "businessId", "", (*State).buyBusiness, "Buy one of businessTakeoverOpportunities."),
	SetPrice:    rule(instant, "businessId price", "", (*State).setPrice, "Set your price. The Mayor sets those of farms."),
	HireWorker:  rule(instant, "businessId", "count workerId wage", (*State).hireWorker, "Hire residents, or one of availableWorkers."),

	Buy:    rule(physical, "businessId", "", (*State).buy, "Buy one unit from one of buyOpportunities."),
	BuyCar: rule(physical, "businessId", "", (*State).buyCar, "Buy a car from one of buyOpportunities, keeping the cashReserve."),
	PlaceSupplierOrder: rule(physical, "businessId quantity", "product supplierBusinessId", (*State).placeSupplierOrder,
		"Order an input from one of supplierOpportunities."),
	BuyInventory: rule(instant, "businessId quantity", "product", (*State).buyInventory, "Order one of supplierPrices from the World Market."),
	ProduceGoods: rule(instant, "businessId", "quantity", (*State).produceGoods, "Run your recipe; quantity is the number of batches."),
	SetProductionPlan: rule(instant, "businessId productionPlan", "", (*State).setProductionPlan,
		"Define a recipe: outputProduct, outputQuantity, inputs of product and quantity, productionSeconds, workersRequired."),
	DeliverFarmProduce: rule(physical, "businessId", "", (*State).deliverFarmProduce, "Consign your harvest at the Exchange."),

	AcceptMarketOpportunity: rule(physical, "opportunityId", "", (*State).acceptContract, "Do one of marketOpportunities."),
	TakeLoan:                rule(instant, "amount", "", (*State).takeLoan, "Ask City Hall for up to your creditLimit."),
	PickUpRubbish:           rule(physical, "rubbishId", "", (*State).pickUpRubbish, "Take one of rubbishOptions to the dump, for pay."),

	BuyItem:       rule(physical, "product", "quantity", (*State).buyItem, "Buy at the Exchange's counter."),
	SellItem:      rule(physical, "product", "quantity", (*State).sellItem, "Sell at the Exchange's counter."),
	Consume:       rule(instant, "product", "", (*State).consume, "Eat or drink something of yours, for energy."),
	CompleteQuest: rule(physical, "questId", "", (*State).completeQuest, "Take what a quest needs to Town Hall."),
	Wait:          rule(instant, "", "seconds", (*State).wait, "Rest and regain energy. Not during a task."),
	Disconnect:    rule(instant, "", "", (*State).disconnect, "Park your character, frozen, until its next action."),
	Resume:        rule(instant, "", "", (*State).resume, "Wake your character, or show that you are still here."),
}

// ActionRules gives a line about each type of action.
func ActionRules() map[string]string {
	summaries := make(map[string]string, len(actionRules))
	for kind, rule := range actionRules {
		summaries[kind] = rule.summary
	}
	return summaries
}
