package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"souk/internal/platform/safehttp"
)

const (
	defaultConnections = 20
	// connectTimeout also bounds the check of an idle connection, which a firewall may have dropped in silence.
	connectTimeout = 5 * time.Second
	// idleLimit is how long the server lets a frozen node keep a transaction open, and so hold rows.
	idleLimit = 3 * time.Second
)

// CheckURL says what is wrong with the address of a PostgreSQL database. It does not repeat the text, which may hold a
// password.
func CheckURL(text string) error {
	_, err := parseURL(text)
	return err
}

func parseURL(text string) (*pgxpool.Config, error) {
	address, err := url.Parse(text)
	// An @ after the host is a password with an unescaped character, part of which would be taken for something else.
	if err != nil || address.Scheme != "postgres" && address.Scheme != "postgresql" ||
		strings.Contains(address.EscapedPath()+address.RawQuery+address.Fragment, "@") {
		return nil, errors.New("not a URL such as postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded")
	}
	// The driver and the workflow engine print the URL that they are given, so the password travels apart.
	options := address.Query()
	password, _ := address.User.Password()
	password = cmp.Or(options.Get("password"), password)
	options.Del("password")
	if address.User != nil {
		address.User = url.User(address.User.Username())
	}
	if !options.Has("pool_max_conns") {
		options.Set("pool_max_conns", strconv.Itoa(defaultConnections))
	}
	if options.Has("sslpassword") {
		return nil, errors.New("give the passphrase of the client's key in PGSSLPASSWORD, not in the URL")
	}
	address.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
	config, err := pgxpool.ParseConfig(address.String())
	if err != nil {
		return nil, err
	}
	if config.MaxConns < 4 { // The workflow engine keeps one for itself.
		return nil, errors.New("pool_max_conns must be at least 4")
	}
	config.PingTimeout = cmp.Or(config.PingTimeout, connectTimeout)
	connection := config.ConnConfig
	connection.Password = cmp.Or(password, connection.Password)
	connection.ConnectTimeout = cmp.Or(connection.ConnectTimeout, connectTimeout)
	connection.RuntimeParams["idle_in_transaction_session_timeout"] = strconv.FormatInt(idleLimit.Milliseconds(), 10)
	return config, nil
}

func poolConfig(address string, offline bool) (*pgxpool.Config, error) {
	config, err := parseURL(address)
	if err != nil {
		return nil, fmt.Errorf("the database's URL: %w", err)
	}
	if offline {
		config.ConnConfig.LookupFunc = lookUpLoopback
	}
	return config, nil
}

func lookUpLoopback(ctx context.Context, host string) ([]string, error) {
	if !safehttp.IsLoopback(host) {
		return nil, safehttp.ErrOffline
	}
	return net.DefaultResolver.LookupHost(ctx, host)
}
