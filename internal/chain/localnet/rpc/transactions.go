package rpc

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/apply"
	"souk/internal/chain/localnet/ledgerdb"
	"souk/internal/chain/stellarrpc"
)

func (s *Server) sendTransaction(ctx context.Context, _ call, params protocol.SendTransactionRequest) (*protocol.SendTransactionResponse, error) {
	if err := checkFormat(params.Format); err != nil {
		return nil, err
	}
	var envelope xdr.TransactionEnvelope
	if err := stellarrpc.DecodeXDR(params.Transaction, &envelope); err != nil {
		return nil, invalidParams("invalid_xdr: the transaction is not a TransactionEnvelope in base64: %v", err)
	}
	tx, err := apply.NewTx(envelope)
	if err != nil {
		return nil, invalidParams("invalid_hash: %v", err)
	}
	receipt, err := s.cfg.Chain.Submit(ctx, tx)
	if err != nil {
		return nil, err
	}
	reply := protocol.SendTransactionResponse{
		Status:                string(receipt.Status),
		Hash:                  tx.Hash.HexString(),
		LatestLedger:          receipt.Head.Sequence,
		LatestLedgerCloseTime: receipt.Head.CloseTime,
	}
	if rejection := receipt.Rejection; rejection != nil {
		reply.ErrorResultXDR = xdrToBase64(rejection.Result)
		reply.DiagnosticEventsXDR = each(rejection.Diagnostics, xdrToBase64)
	}
	return &reply, nil
}

func (s *Server) getTransaction(ctx context.Context, c call, params protocol.GetTransactionRequest) (*protocol.GetTransactionResponse, error) {
	if err := checkFormat(params.Format); err != nil {
		return nil, err
	}
	hash, err := hex.DecodeString(params.Hash)
	if err != nil || len(hash) != len(xdr.Hash{}) {
		return nil, invalidParams("the hash must be 64 hexadecimal digits")
	}
	applied, err := s.cfg.Store.Transaction(ctx, c.Head, xdr.Hash(hash))
	if err != nil {
		return nil, err
	}
	reply := protocol.GetTransactionResponse{
		LatestLedger:          c.Sequence,
		LatestLedgerCloseTime: c.CloseTime,
		OldestLedger:          c.Oldest.Sequence,
		OldestLedgerCloseTime: c.Oldest.CloseTime,
	}
	reply.Status = protocol.TransactionStatusNotFound
	if applied != nil {
		if reply.TransactionDetails, err = describe(applied); err != nil {
			return nil, err
		}
		reply.LedgerCloseTime = applied.CloseTime
	}
	reply.TransactionHash = hex.EncodeToString(hash)
	return &reply, nil
}

func describe(applied *ledgerdb.Transaction) (protocol.TransactionDetails, error) {
	var result xdr.TransactionResult
	var meta xdr.TransactionMeta
	if err := errors.Join(result.UnmarshalBinary(applied.Result), meta.UnmarshalBinary(applied.Meta)); err != nil {
		return protocol.TransactionDetails{}, fmt.Errorf("decode transaction %x: %w", applied.Hash, err)
	}
	details := protocol.TransactionDetails{
		Status:              protocol.TransactionStatusFailed,
		Ledger:              applied.At.Ledger,
		ApplicationOrder:    int32(applied.At.Tx),
		FeeBump:             applied.InnerHash != nil,
		EnvelopeXDR:         toBase64(applied.Envelope),
		ResultXDR:           toBase64(applied.Result),
		ResultMetaXDR:       toBase64(applied.Meta),
		DiagnosticEventsXDR: each(meta.V4.DiagnosticEvents, xdrToBase64),
		Events: protocol.Events{
			TransactionEventsXDR: each(meta.V4.Events, xdrToBase64),
			ContractEventsXDR:    each(meta.V4.Operations, func(op xdr.OperationMetaV2) []string { return each(op.Events, xdrToBase64) }),
		},
	}
	if result.Successful() {
		details.Status = protocol.TransactionStatusSuccess
	}
	return details, nil
}
