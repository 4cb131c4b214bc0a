package rpc

import (
	"context"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/stellarrpc"
)

const maxKeys = 200

func (s *Server) getLedgerEntries(_ context.Context, c call, params protocol.GetLedgerEntriesRequest) (*protocol.GetLedgerEntriesResponse, error) {
	if err := checkFormat(params.Format); err != nil {
		return nil, err
	}
	keys, err := parseKeys(params.Keys)
	if err != nil {
		return nil, err
	}
	reply := protocol.GetLedgerEntriesResponse{Entries: []protocol.LedgerEntryResult{}, LatestLedger: c.Sequence}
	for _, key := range keys {
		stored, err := c.Entry(key)
		if err != nil {
			return nil, err
		}
		if !stored.Exists() || key.Temporary() && stored.Expired(c.Sequence) {
			continue
		}
		entry, err := stored.Decode()
		if err != nil {
			return nil, err
		}
		result := protocol.LedgerEntryResult{
			KeyXDR:             toBase64([]byte(key)),
			DataXDR:            xdrToBase64(entry.Data),
			ExtensionXDR:       xdrToBase64(entry.Ext),
			LastModifiedLedger: uint32(entry.LastModifiedLedgerSeq),
		}
		if stored.Expired(c.Sequence) {
			result.LiveUntilLedgerSeq = new(uint32) // Stellar RPC shows an archived entry with a lifetime of 0.
		} else if key.PaysRent() {
			result.LiveUntilLedgerSeq = &stored.LiveUntil
		}
		reply.Entries = append(reply.Entries, result)
	}
	return &reply, nil
}

func parseKeys(encoded []string) ([]ledger.Key, error) {
	if len(encoded) == 0 || len(encoded) > maxKeys {
		return nil, invalidParams("give 1 to %d keys, not %d", maxKeys, len(encoded))
	}
	keys := make([]ledger.Key, len(encoded))
	for i := range encoded {
		var key xdr.LedgerKey
		if err := stellarrpc.DecodeXDR(encoded[i], &key); err != nil {
			return nil, invalidParams("the key at index %d is not a LedgerKey in base64: %v", i, err)
		}
		if key.Ttl != nil {
			return nil, invalidParams("the key at index %d is a TTL key; ask for the entry itself", i)
		}
		keys[i] = ledger.KeyOf(key)
	}
	return keys, nil
}
