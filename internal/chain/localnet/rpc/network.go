package rpc

import (
	"context"
	"crypto/sha256"
	"net/url"
	"runtime/debug"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

type noParams struct{}

func (s *Server) getHealth(_ context.Context, c call, _ noParams) (protocol.GetHealthResponse, error) {
	return protocol.GetHealthResponse{
		Status:                "healthy",
		LatestLedger:          c.Sequence,
		LatestLedgerCloseTime: c.CloseTime,
		OldestLedger:          c.Oldest.Sequence,
		OldestLedgerCloseTime: c.Oldest.CloseTime,
		LedgerRetentionWindow: s.cfg.RetentionLedgers,
	}, nil
}

// getNetwork places the faucet at /friendbot on the address that the caller used.
func (s *Server) getNetwork(_ context.Context, c call, _ noParams) (protocol.GetNetworkResponse, error) {
	friendbot := url.URL{Scheme: "http", Host: c.http.Host, Path: "/friendbot"}
	if c.http.TLS != nil {
		friendbot.Scheme = "https"
	}
	return protocol.GetNetworkResponse{
		FriendbotURL:    friendbot.String(),
		Passphrase:      settings.Passphrase,
		ProtocolVersion: settings.Protocol,
	}, nil
}

// Version is what getVersionInfo calls this server.
const Version = "souk local network"

func (s *Server) getVersionInfo(context.Context, call, noParams) (protocol.GetVersionInfoResponse, error) {
	info := protocol.GetVersionInfoResponse{
		Version:            Version,
		CaptiveCoreVersion: "none (soroban-env-host in wazero)",
		ProtocolVersion:    settings.Protocol,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			switch setting.Key {
			case "vcs.revision":
				info.CommitHash = setting.Value
			case "vcs.time":
				info.BuildTimestamp = setting.Value
			}
		}
	}
	return info, nil
}

func (s *Server) getFeeStats(_ context.Context, c call, _ noParams) (protocol.GetFeeStatsResponse, error) {
	return s.cfg.Chain.FeeStats(c.Sequence), nil
}

// getLatestLedger lists no transactions in the ledger's meta. Clients call it several times a payment, for the
// number alone, and an open ledger's header must not change as it fills.
func (s *Server) getLatestLedger(_ context.Context, c call, _ noParams) (protocol.GetLatestLedgerResponse, error) {
	header := xdr.LedgerHeader{
		LedgerVersion: settings.Protocol,
		LedgerSeq:     xdr.Uint32(c.Sequence),
		ScpValue:      xdr.StellarValue{CloseTime: xdr.TimePoint(c.CloseTime)},
		TotalCoins:    settings.TotalXLM,
		BaseFee:       settings.BaseFee,
		BaseReserve:   settings.BaseReserve,
		MaxTxSetSize:  settings.LedgerMaxOperations,
	}
	encoded := ledger.Encode(header)
	hash := xdr.Hash(sha256.Sum256(encoded))
	meta := xdr.LedgerCloseMeta{V: 2, V2: &xdr.LedgerCloseMetaV2{
		LedgerHeader: xdr.LedgerHeaderHistoryEntry{Hash: hash, Header: header},
		TxSet:        xdr.GeneralizedTransactionSet{V: 1, V1TxSet: &xdr.TransactionSetV1{}},
	}}
	return protocol.GetLatestLedgerResponse{
		Hash:            hash.HexString(),
		ProtocolVersion: settings.Protocol,
		Sequence:        c.Sequence,
		LedgerCloseTime: c.CloseTime,
		LedgerHeader:    toBase64(encoded),
		LedgerMetadata:  xdrToBase64(meta),
	}, nil
}
