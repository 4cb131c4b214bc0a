package stellarrpc

import (
	"context"
	"errors"
	"fmt"
	"strings"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"
)

// ErrNotFound reports a transaction that is pending, was dropped, or is older than the server's history.
var ErrNotFound = errors.New("the transaction is not in the RPC server's history")

// Result is a transaction that was included in a ledger.
type Result struct {
	Hash    string
	Ledger  uint32
	Success bool
	// Fee is what it was charged, in stroops.
	Fee int64
	// Code is the protocol's name for how it ended.
	Code string
	// Details is left encoded, so that a field that we cannot decode does not turn a success into an error.
	Details rpc.TransactionDetails
}

// Transaction looks a transaction up by its hash.
func (c *Client) Transaction(ctx context.Context, hash string) (Result, error) {
	if result, ok := c.results.Get(hash); ok {
		c.results.Remove(hash) // Whoever asks again, such as an audit, hears it from the chain.
		return result, nil
	}
	reply, err := c.lookUp(ctx, hash)
	if err != nil {
		return Result{}, err
	}
	if reply.Status == rpc.TransactionStatusNotFound {
		return Result{}, ErrNotFound
	}
	return readResult(hash, reply), nil
}

func (c *Client) lookUp(ctx context.Context, hash string) (rpc.GetTransactionResponse, error) {
	var reply rpc.GetTransactionResponse
	err := call(ctx, c, rpc.GetTransactionMethodName, rpc.GetTransactionRequest{Hash: hash}, &reply)
	return reply, err
}

func readResult(hash string, reply rpc.GetTransactionResponse) Result {
	result := Result{
		Hash: hash, Ledger: reply.Ledger, Success: reply.Status == rpc.TransactionStatusSuccess, Details: reply.TransactionDetails,
	}
	var decoded xdr.TransactionResult
	if DecodeXDR(reply.ResultXDR, &decoded) == nil {
		result.Fee, result.Code = int64(decoded.FeeCharged), describe(decoded)
	}
	return result
}

// Envelope decodes the transaction itself.
func (r Result) Envelope() (xdr.TransactionEnvelope, error) {
	var envelope xdr.TransactionEnvelope
	if err := DecodeXDR(r.Details.EnvelopeXDR, &envelope); err != nil {
		return envelope, fmt.Errorf("decode transaction %s: %w", r.Hash, err)
	}
	return envelope, nil
}

// innerCode is a result's code, seen through a fee bump.
func innerCode(result xdr.TransactionResult) xdr.TransactionResultCode {
	if inner := result.Result.InnerResultPair; inner != nil {
		return inner.Result.Result.Code
	}
	return result.Result.Code
}

// describe names a result's code, and those of its operations.
func describe(result xdr.TransactionResult) string {
	codes := []string{innerCode(result).String()}
	operations, _ := result.OperationResults()
	for _, operation := range operations {
		code := operation.Code.String()
		if operation.Tr != nil {
			code, _ = operation.Tr.MapOperationResultTr()
		}
		codes = append(codes, code)
	}
	for i, code := range codes {
		if _, short, found := strings.Cut(code, "ResultCode"); found {
			codes[i] = short
		}
	}
	return strings.Join(codes, ", ")
}
