package cli

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/spf13/pflag"

	"souk/internal/chain/stellarrpc"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/ops/config"
	"souk/internal/platform/store"
)

const (
	// minSeedLength is that of 128 random bits in hexadecimal.
	minSeedLength = 32
	minKeyLength  = 16
	maxCitySpeed  = 100
	maxAtOnce     = 10_000
)

// checkFlag checks a flag that was given. Its errors leave the value out, since that may be a secret.
func checkFlag(flag *pflag.Flag) error {
	if urls, ok := flag.Value.(urlsValue); ok {
		return urls.check()
	}
	text := flag.Value.String()
	switch _, isURL := flag.Value.(urlValue); {
	case isURL:
		return config.CheckURL(text)
	case flag.Name == "database-url":
		return store.CheckURL(text)
	case flag.Name == "key-seed" && len(text) < minSeedLength:
		return fmt.Errorf("it needs at least %d random characters; make them with: openssl rand -hex 32", minSeedLength)
	case flag.Name == "metrics-key" && len(text) < minKeyLength:
		return fmt.Errorf("it needs at least %d random characters; make them with: openssl rand -hex 16", minKeyLength)
	case text == "" && (flag.Name == "id" || flag.Name == "data" || flag.Name == "after" || flag.Name == "memo"): // As an unset shell variable gives.
		return errors.New("it is empty")
	case flag.Name == "listen" || flag.Name == "tls-listen":
		if _, _, err := net.SplitHostPort(text); err != nil {
			return fmt.Errorf("want a host and a port, such as %s", config.DefaultListen)
		}
	}
	return nil
}

func checkSettings(s config.Settings) error {
	switch {
	case s.Network != "" && s.Network != config.Local && s.Network != config.Testnet && s.Network != config.Pubnet:
		return fmt.Errorf("--network is local, testnet or pubnet, not %.40q", s.Network)
	case s.PriceUnit > hire.MaxPriceUnit:
		return fmt.Errorf("--price-unit is at most %s", hire.MaxPriceUnit)
	case s.Channels < 1 || s.Channels > stellarrpc.MaxChannels:
		return fmt.Errorf("--channels is from 1 to %d", stellarrpc.MaxChannels)
	case s.MaxInclusionFee < stellarrpc.MinInclusionFee || s.MaxInclusionFee > int64(money.Unit):
		return fmt.Errorf("--max-inclusion-fee is from %d to %d stroops", stellarrpc.MinInclusionFee, int64(money.Unit))
	case s.MaxQueries < 0 || s.MaxSales < 0 || max(s.MaxQueries, s.MaxSales) > maxAtOnce:
		return fmt.Errorf("--max-queries and --max-sales are from 1 to %d", maxAtOnce)
	case s.Retention < 0:
		return errors.New("--retention cannot be negative")
	case s.CitySpeed < 1 || s.CitySpeed > maxCitySpeed:
		return fmt.Errorf("--city-speed is from 1 to %d", maxCitySpeed)
	case s.LedgerClose < 0 || s.RateLimit < 0 || s.PlazaTick < 0 || s.ArenaTurn < 0 || s.ArenaLobby < 0:
		return errors.New("--ledger-close, --rate-limit, --plaza-tick, --arena-turn and --arena-lobby cannot be negative")
	}
	for _, game := range s.AllowGames {
		if err := config.CheckURL(game); err != nil {
			return fmt.Errorf("--allow-game: %w", err)
		}
	}
	for _, origin := range s.AllowOrigins { // With so much as a slash after it, it would match no browser's.
		if parsed, err := url.Parse(origin); err != nil || parsed.Host == "" || !strings.EqualFold(origin, parsed.Scheme+"://"+parsed.Host) {
			return fmt.Errorf("--allow-origin is a scheme and a host, such as https://example.com, not %.80q", origin)
		}
	}
	return nil
}
