package dashboard

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
)

// explorers has a public view of each public network.
var explorers = map[string]string{
	"testnet": "https://stellar.expert/explorer/testnet/tx/",
	"pubnet":  "https://stellar.expert/explorer/public/tx/",
}

// transaction is what the chain says of one, less its signatures.
type transaction struct {
	Hash, Explorer string
	// Missing, if set, says why there is no more.
	Missing string
	Unknown bool

	Success           bool
	Code              string
	Ledger            uint32
	Fee               money.Amount
	Source, FeeSource string
	Operations        []operation
}

type operation struct {
	// Name is the contract's function, or else the type of operation.
	Name                   string
	Contract, ContractName string
	Arguments              []argument
	Authorizations         []authorization
}

type argument struct {
	Name, Value, Note string
}

type authorization struct {
	Signer string
	Nonce  int64
	Expiry uint32
}

func (s *site) transactionPage(r *http.Request) (page, error) {
	hash := strings.ToLower(r.PathValue("name"))
	if !stellarrpc.IsHash(hash) {
		return page{}, wire.Errorf(http.StatusNotFound, "%.70q is not a hash, which has 64 hex digits", hash)
	}
	found := s.transaction(r.Context(), hash)
	if found.Unknown {
		return page{}, wire.Errorf(http.StatusNotFound, "nothing is known by this hash: the RPC server keeps transactions for about a week, "+
			"and other nodes keep their own payments")
	}
	return page{"tx", "Transaction " + short(hash), found}, nil
}

func (s *site) transaction(ctx context.Context, hash string) transaction {
	tx := transaction{Hash: hash}
	if explorer := explorers[s.Network.Network]; explorer != "" {
		tx.Explorer = explorer + hash
	}
	result, err := s.chain.transaction(ctx, hash)
	if tx.Unknown = errors.Is(err, stellarrpc.ErrNotFound); tx.Unknown {
		tx.Missing = "The RPC server does not have this transaction. It keeps about a week of history."
		return tx
	} else if err != nil {
		tx.Missing = "The chain could not be asked just now."
		return tx
	}
	envelope, err := result.Envelope()
	if err != nil {
		tx.Missing = "The RPC server has this transaction in a form that souk cannot decode."
		return tx
	}
	tx.Success, tx.Code, tx.Ledger, tx.Fee = result.Success, result.Code, result.Ledger, money.Amount(result.Fee)
	tx.Source = envelope.SourceAccount().ToAccountId().Address()
	if envelope.IsFeeBump() {
		tx.FeeSource = envelope.FeeBumpAccount().ToAccountId().Address()
	}
	for _, op := range envelope.Operations() {
		tx.Operations = append(tx.Operations, s.decodeOperation(op.Body))
	}
	return tx
}

func (s *site) decodeOperation(body xdr.OperationBody) operation {
	op := operation{Name: strings.TrimPrefix(body.Type.String(), "OperationType")}
	invoke, ok := body.GetInvokeHostFunctionOp()
	if !ok || invoke.HostFunction.InvokeContract == nil {
		return op
	}
	call := invoke.HostFunction.InvokeContract
	op.Name = string(call.FunctionName)
	op.Contract, _ = call.ContractAddress.String()
	op.ContractName = map[string]string{s.Network.Asset: "USDC", s.Network.ContractID: "the registry"}[op.Contract]
	for i, value := range call.Args {
		op.Arguments = append(op.Arguments, argument{Name: fmt.Sprint("Argument ", i+1), Value: showValue(value, ""), Note: s.whose(value)})
	}
	if op.Contract == s.Network.Asset && op.Name == "transfer" && len(call.Args) == 3 {
		op.Arguments[0].Name, op.Arguments[1].Name, op.Arguments[2].Name = "From", "To", "Amount"
		if amount, ok := stellarrpc.AmountOf(call.Args[2]); ok {
			op.Arguments[2].Value, op.Arguments[2].Note = usdc(money.Amount(amount))+" USDC", number(amount)+" of the asset's smallest unit"
		}
	}
	for _, entry := range invoke.Auth {
		if credentials, signed := stellarrpc.AddressCredentials(entry); signed {
			signer, _ := credentials.Address.String()
			op.Authorizations = append(op.Authorizations,
				authorization{signer, int64(credentials.Nonce), uint32(credentials.SignatureExpirationLedger)})
		}
	}
	return op
}

// whose names the manager's address. An agent's is not named, since anyone can list any address as a payee.
func (s *site) whose(value xdr.ScVal) string {
	if address, _ := stellarrpc.AddressOf(value); address == s.Wallet {
		return "the manager's wallet"
	}
	return ""
}

// maxValueDepth is deeper than any of the registry's arguments.
const maxValueDepth = 5

// showValue writes a contract value, with a line for each item of a map.
func showValue(value xdr.ScVal, indent string) string {
	if len(indent) > 2*maxValueDepth {
		return "…"
	}
	var items []string
	if list, _ := value.GetVec(); list != nil {
		for _, item := range *list {
			items = append(items, showValue(item, indent))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	if entries, _ := value.GetMap(); entries != nil {
		for _, entry := range *entries {
			items = append(items, indent+"  "+showValue(entry.Key, indent+"  ")+": "+showValue(entry.Val, indent+"  ")+"\n")
		}
		return "{\n" + strings.Join(items, "") + indent + "}"
	}
	if data, ok := value.GetBytes(); ok {
		return hex.EncodeToString(data[:min(len(data), 256)])
	}
	return plaintext.Line(value.String(), 300)
}
