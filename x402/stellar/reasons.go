package stellar

// The scheme's reasons for a refusal, as the official facilitator spells them.
const (
	reasonNetworkMismatch = "network_mismatch"
	reasonExpiryTooFar    = "invalid_exact_stellar_signature_expiration_too_far"

	invalid                      = "invalid_exact_stellar_payload_"
	reasonMalformed              = invalid + "malformed"
	reasonWrongOperation         = invalid + "wrong_operation"
	reasonUnsafeSource           = invalid + "unsafe_tx_or_op_source"
	reasonWrongAsset             = invalid + "wrong_asset"
	reasonWrongFunction          = invalid + "wrong_function_name"
	reasonFacilitatorIsPayer     = invalid + "facilitator_is_payer"
	reasonWrongRecipient         = invalid + "wrong_recipient"
	reasonWrongAmount            = invalid + "wrong_amount"
	reasonSimulationFailed       = invalid + "simulation_failed"
	reasonFeeAboveMaximum        = invalid + "fee_exceeds_maximum"
	reasonEventNotTransfer       = invalid + "event_not_transfer"
	reasonEventNoContract        = invalid + "event_missing_contract_id"
	reasonEventWrongAsset        = invalid + "event_wrong_asset"
	reasonNoTransferEvent        = invalid + "no_transfer_events"
	reasonMultipleTransfers      = invalid + "multiple_transfers"
	reasonEventWrongFrom         = invalid + "event_wrong_from"
	reasonEventWrongTo           = invalid + "event_wrong_to"
	reasonEventWrongAmount       = invalid + "event_wrong_amount"
	reasonNoAuth                 = invalid + "no_auth_entries"
	reasonUnsupportedCredentials = invalid + "unsupported_credential_type"
	reasonFacilitatorInAuth      = invalid + "facilitator_in_auth"
	reasonSubInvocations         = invalid + "has_subinvocations"
	reasonMissingSignature       = invalid + "missing_payer_signature"
	reasonUnexpectedSignatures   = invalid + "unexpected_pending_signatures"

	reasonSubmissionFailed  = "settle_exact_stellar_transaction_submission_failed"
	reasonTransactionFailed = "settle_exact_stellar_transaction_failed"
	reasonDuplicate         = "duplicate_settlement"
)

// balanceErrorCode is the asset contract's error for a balance that is too low.
const balanceErrorCode = 10
