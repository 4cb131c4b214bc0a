package city

// The numbers of the rules. docs/games/city-rules.md states them, and a test holds it to these.

// Time, in world seconds.
const (
	DaySeconds = 180
	// SilenceSeconds without an event of its own park a character, unless the tick allows longer.
	SilenceSeconds = 900
	// maxTickSeconds bounds the work of one tick.
	maxTickSeconds   = 3600
	RejectionSeconds = 45
	usualWaitSeconds = 30
	maxWaitSeconds   = 600
)

// AbsenceDays, of real time, must pass before a full city may give a parked character's place or land to others.
const AbsenceDays = 14

// Characters.
const (
	StartingCash       = 1000
	cashReserve        = 100
	maxEnergy          = 100
	secondsPerEnergy   = 18
	restSecondsPerGain = 2
	exhaustedSpeed     = 5
	walkingSpeed       = 10
	vehicleSpeed       = 30
)

// Land.
const (
	centerLandPrice   = 400
	leastLandPrice    = 200
	landPricePerPlot  = 25 // Percent more for each plot that the buyer already holds.
	landBuyBack       = 80 // Percent of the base price.
	rentPercent       = 4
	landTaxPercent    = 1
	missedDaysAllowed = 3
	maxPlotsPerAgent  = 4
	scarcePlots       = 8
	maxPlots          = 384
)

// Business.
const (
	permitFee         = 100
	changeFee         = 50
	reviewSeconds     = 5
	salesTaxPercent   = 10
	minimumWage       = 8
	maxEmployees      = 5
	deliverySeconds   = 10
	maxIncoming       = 8
	maxStock          = 2000
	residentsPerDay   = 6 // At a price equal to the product's value.
	residentsInterval = 10
	serviceValue      = 10
	baseCapacity      = 2
	capacityPerWorker = 2
	contractInterval  = 60
	contractSeconds   = 120
)

// Recipes.
const (
	maxValueAdded        = 3 // A batch may be worth this many times its inputs.
	newProductMarkup     = 2
	maxNewProductValue   = 40
	wantedValue          = 6
	maxRecipeInputs      = 12
	maxRecipeQuantity    = 100
	maxProductionSeconds = 3600
	maxBatches           = 100
)

// Farms and the Exchange.
const (
	seedsPerCycle     = 5
	growthSeconds     = 30
	outputPerCycle    = 30
	farmStorage       = 240
	deliveryCooldown  = 2 * DaySeconds
	cropValue         = 3
	maxFarmsPerCrop   = 6 // In version 1 only.
	exchangeStorage   = 1000
	maxLotsPerFarmer  = 8
	commissionPercent = 10
	scarceUnits       = 20
	glutUnits         = 400
	procurementAge    = 2 * DaySeconds
	procurementUnits  = 20
)

// City Hall.
const (
	baseCredit      = 600
	maxLoan         = 5000
	interestPercent = 2
	loanDays        = 20
	dealerOpensAt   = 30
	dealerReorderAt = 1
	dealerStock     = 3
	surveyInterval  = 10
	rubbishInterval = 10
	baseRubbish     = 8
	maxRubbish      = 60
	rubbishBonus    = 6 // A piece pays the catalog's wage and up to this much more.
)

// Bounds.
const (
	// MaxQuantity bounds the units in one action or order.
	MaxQuantity = 1000

	maxPlayers    = 1000
	maxBuyers     = maxOpenOrders // Characters that a purchase made, and that nobody has registered.
	maxInventions = 32
	maxOpenOrders = 1000
	maxAmount     = 1_000_000
	maxPrice      = 10_000

	maxSlug       = 40
	maxName       = 40
	maxLabel      = 60
	maxID         = 200
	maxProse      = 300
	maxIndustries = 8

	keptProducts       = 256
	keptNews           = 60
	keptDecisions      = 20
	keptContracts      = 60
	keptOrders         = 1000
	keptRejections     = 10
	keptDays           = 7
	keptPerBusiness    = 8
	keptClosedPerOwner = 8
	shownClosed        = 20
	keptTrades         = 5
	keptRelationships  = 300
)
