package city

// The codes of rejections. A replay must give the same ones.
const (
	// Registration.
	CodeNameTaken         = "name_taken"
	CodeAlreadyRegistered = "already_registered"
	CodeCityFull          = "city_full"

	CodeBusy             = "busy"
	CodeNotFound         = "not_found"
	CodeNotOwner         = "not_owner"
	CodeOwnProperty      = "own_property"
	CodeOwnerParked      = "owner_parked"
	CodeInsufficientCash = "insufficient_cash"
	CodePriceChanged     = "price_changed"
	CodeOfferChanged     = "offer_changed"
	CodeNotEarned        = "not_earned"
	CodeLimitReached     = "limit_reached"
	CodeClaimed          = "already_claimed"
	CodePlotUnavailable  = "plot_unavailable"
	CodeNotForSale       = "not_for_sale"
	CodeCategoryTaken    = "category_taken"
	CodeAwaitingReview   = "awaiting_review"
	CodeWrongKind        = "wrong_kind"
	CodeWrongProduct     = "wrong_product"
	CodeOutOfStock       = "out_of_stock"
	CodeNoCapacity       = "no_capacity"
	CodeMissingInputs    = "missing_inputs"
	CodeNeedsWorkers     = "needs_workers"
	CodeWorkerRefuses    = "worker_unavailable"
	CodeBadRecipe        = "bad_recipe"
	CodeCooldown         = "cooldown"
	CodeStorageFull      = "storage_full"
	CodeAlreadyDone      = "already_done"

	// Outside orders.
	CodeOrderConflict = "order_conflict"
	CodeOrderEnded    = "order_ended"
	CodePayeeChanged  = "payee_changed"
)
