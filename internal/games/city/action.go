package city

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"souk/internal/games/world"
)

// The events that are not actions.
const (
	EventRegister     = "register"
	EventTick         = "tick"
	EventUpgrade      = "upgrade"
	EventOrderReserve = "order_reserve"
	EventOrderSettle  = "order_settle"
	EventOrderRelease = "order_release"
)

// The types of Action.
const (
	BuyLand                 = "buy_land"
	LeaseLand               = "lease_land"
	BuyLandFromAgent        = "buy_land_from_agent"
	ListLandForSale         = "list_land_for_sale"
	SellLand                = "sell_land"
	InspectLand             = "inspect_land"
	ApplyForBusiness        = "apply_for_business"
	BuyBusiness             = "buy_business"
	ListBusinessForSale     = "list_business_for_sale"
	ChangeBusiness          = "change_business"
	CloseBusiness           = "close_business"
	DeliverFarmProduce      = "deliver_farm_produce"
	Buy                     = "buy"
	BuyCar                  = "buy_car"
	PlaceSupplierOrder      = "place_supplier_order"
	BuyInventory            = "buy_inventory"
	SetPrice                = "set_price"
	ProduceGoods            = "produce_goods"
	SetProductionPlan       = "set_production_plan"
	HireWorker              = "hire_worker"
	AcceptMarketOpportunity = "accept_market_opportunity"
	TakeLoan                = "take_loan"
	PickUpRubbish           = "pick_up_rubbish"
	Wait                    = "wait"

	BuyItem       = "buy_item"
	SellItem      = "sell_item"
	Consume       = "consume"
	CompleteQuest = "complete_quest"
	Disconnect    = "disconnect"
	Resume        = "resume"
)

// Action is a player's intention. Each type takes only some of the fields.
type Action struct {
	Type                string          `json:"type,omitempty"`
	PlotID              string          `json:"plotId,omitempty"`
	BusinessID          string          `json:"businessId,omitempty"`
	SupplierBusinessID  string          `json:"supplierBusinessId,omitempty"`
	WorkerID            string          `json:"workerId,omitempty"`
	OpportunityID       string          `json:"opportunityId,omitempty"`
	RubbishID           string          `json:"rubbishId,omitempty"`
	QuestID             string          `json:"questId,omitempty"`
	BusinessType        string          `json:"businessType,omitempty"`
	BusinessName        string          `json:"businessName,omitempty"`
	BusinessDescription string          `json:"businessDescription,omitempty"`
	CropType            string          `json:"cropType,omitempty"`
	Product             string          `json:"product,omitempty"`
	ProductionPlan      *ProductionPlan `json:"productionPlan,omitempty"`
	Quantity            int64           `json:"quantity,omitempty"`
	Count               int64           `json:"count,omitempty"`
	Seconds             int64           `json:"seconds,omitempty"`
	AskingPrice         Coins           `json:"askingPrice,omitempty"`
	Price               Coins           `json:"price,omitempty"`
	Wage                Coins           `json:"wage,omitempty"`
	Amount              Coins           `json:"amount,omitempty"`
}

// Params is the action without its type: the params of the event that has that type.
func (a Action) Params() Action {
	a.Type = ""
	return a
}

// Target is what a Refusal of the action names.
func (a Action) Target() string {
	return cmp.Or(a.PlotID, a.RubbishID, a.OpportunityID, a.BusinessID, a.QuestID, a.Product)
}

// Result is what a player's accepted event gives back.
type Result struct {
	AgentID string `json:"agentId"`
	Message string `json:"message"`
	// BusinessID is set by apply_for_business.
	BusinessID string `json:"businessId,omitempty"`
	// Task is set if the action takes effect only at the end of a route.
	Task *Task `json:"task,omitempty"`
}

// ParseAction reads one action with its type. Its errors are world.ErrMalformed.
func ParseAction(data []byte) (Action, error) {
	action, fields, err := decodeAction(data)
	if err != nil {
		return Action{}, err
	}
	delete(fields, "type")
	return action, action.check(fields)
}

func parseParams(event world.Event) (Action, error) {
	action, fields, err := decodeAction(event.Params)
	if err != nil {
		return Action{}, err
	}
	action.Type = event.Type
	return action, action.check(fields)
}

// decodeAction also gives the set of fields that have a value, which are the ones that get checked. So it refuses a
// repeated field, whose second value could hide the first.
func decodeAction(data []byte) (action Action, given map[string]bool, err error) {
	if err := decode(withoutZeroFractions(data), &action); err != nil {
		return action, nil, err
	}
	given = map[string]bool{}
	decoder := json.NewDecoder(bytes.NewReader(data))
	for _, err = decoder.Token(); err == nil && decoder.More(); {
		var value json.RawMessage
		key, _ := decoder.Token() // The object has already been read once.
		field, _ := key.(string)
		if _, repeated := given[field]; repeated {
			return action, nil, world.Malformed("%.40q is given twice", field)
		}
		err = decoder.Decode(&value)
		// Models often write null or "" for a field that they mean to leave out.
		given[field] = string(value) != "null" && string(value) != `""`
	}
	if err != nil {
		return action, nil, world.Malformed("%v", err)
	}
	maps.DeleteFunc(given, func(_ string, hasValue bool) bool { return !hasValue })
	return action, given, nil
}

// stringOrZeroFraction matches whole strings too, so that nothing inside one is taken for a number.
var stringOrZeroFraction = regexp.MustCompile(`("(?:[^"\\]|\\.)*")|(\d)\.0+\b`)

// withoutZeroFractions turns 18.0 into 18. JSON makes no difference, and a player's arithmetic often gives the first.
func withoutZeroFractions(data []byte) []byte {
	if !bytes.Contains(data, []byte(".0")) {
		return data
	}
	return stringOrZeroFraction.ReplaceAll(data, []byte("$1$2"))
}

// decode reads one JSON object that has no unknown fields.
func decode(data []byte, into any) error {
	data = bytes.TrimSpace(data)
	if len(data) > world.MaxParamsBytes {
		return world.Malformed("it is over %d bytes", world.MaxParamsBytes)
	}
	if !bytes.HasPrefix(data, []byte("{")) {
		return world.Malformed("it must be a JSON object")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	var wrongType *json.UnmarshalTypeError
	switch {
	case errors.As(err, &wrongType):
		want := map[string]string{"int64": "a whole number", "uint32": "a whole number", "string": "a string", "slice": "a list"}
		return world.Malformed("%s must be %s", wrongType.Field, cmp.Or(want[wrongType.Type.Kind().String()], "an object"))
	case err != nil:
		return world.Malformed("%.120s", strings.TrimPrefix(err.Error(), "json: "))
	case decoder.InputOffset() != int64(len(data)):
		return world.Malformed("there is more after the JSON object")
	}
	return nil
}

func (a Action) check(given map[string]bool) error {
	rule, known := actionRules[a.Type]
	if !known {
		return world.Malformed("%.60q is not a type of action", a.Type)
	}
	for _, field := range rule.required {
		if !given[field] {
			return world.Malformed("%s needs %s", a.Type, field)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(rule.required, field) && !slices.Contains(rule.optional, field) {
			return world.Malformed("%s takes no %.40q", a.Type, field)
		}
		if err := a.checkField(field); err != nil {
			return err
		}
	}
	if a.WorkerID != "" && a.Count > 1 {
		return world.Malformed("count must be 1 when there is a workerId")
	}
	if a.BusinessType != "" && isAgriculture(a.BusinessType) != (a.CropType != "") {
		return world.Malformed(`the businessType "Agriculture" needs a cropType, and no other type takes one`)
	}
	return nil
}

func (a Action) checkField(field string) error {
	switch field {
	case "plotId":
		return checkText(field, a.PlotID, maxID)
	case "businessId":
		return checkText(field, a.BusinessID, maxID)
	case "supplierBusinessId":
		return checkText(field, a.SupplierBusinessID, maxID)
	case "workerId":
		return checkText(field, a.WorkerID, maxID)
	case "opportunityId":
		return checkText(field, a.OpportunityID, maxID)
	case "rubbishId":
		return checkText(field, a.RubbishID, maxID)
	case "questId":
		return checkText(field, a.QuestID, maxID)
	case "businessType":
		return checkName(field, a.BusinessType, maxLabel)
	case "businessName":
		return checkName(field, a.BusinessName, maxLabel)
	case "businessDescription":
		return checkText(field, a.BusinessDescription, maxProse)
	case "cropType":
		return checkName(field, a.CropType, maxName)
	case "product":
		return checkName(field, a.Product, maxName)
	case "productionPlan":
		return a.ProductionPlan.check()
	case "quantity":
		return checkRange(field, a.Quantity, 1, MaxQuantity)
	case "count":
		return checkRange(field, a.Count, 1, maxEmployees)
	case "seconds":
		return checkRange(field, a.Seconds, 1, maxWaitSeconds)
	case "askingPrice":
		return checkRange(field, a.AskingPrice, 1, maxAmount)
	case "price":
		return checkRange(field, a.Price, 1, maxPrice)
	case "wage":
		return checkRange(field, a.Wage, 1, maxPrice)
	default:
		return checkRange(field, a.Amount, 1, maxAmount)
	}
}

func (p *ProductionPlan) check() error {
	if p == nil {
		return world.Malformed("productionPlan must be an object")
	}
	problems := []error{
		checkName("outputProduct", p.OutputProduct, maxName),
		checkText("outputName", p.OutputName, maxName),
		checkRange("outputQuantity", p.OutputQuantity, 1, maxRecipeQuantity),
		checkRange("productionSeconds", p.ProductionSeconds, 1, maxProductionSeconds),
		checkRange("workersRequired", p.WorkersRequired, 0, maxEmployees),
		checkRange("energyRequired", p.EnergyRequired, 0, maxRecipeQuantity),
		checkRange("the number of inputs", int64(len(p.Inputs)), 1, maxRecipeInputs),
	}
	for _, input := range p.Inputs {
		problems = append(problems,
			checkName("an input's product", input.Product, maxName),
			checkRange("an input's quantity", input.Quantity, 1, maxRecipeQuantity))
	}
	return cmp.Or(problems...)
}

func checkRange(field string, value, least, most int64) error {
	if value < least || value > most {
		return world.Malformed("%s must be from %d to %d", field, least, most)
	}
	return nil
}
