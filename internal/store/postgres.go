package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing/fstest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"souk/internal/migrations"
	"souk/internal/outbound"
)

const (
	defaultConnections = 20
	connectTimeout     = 5 * time.Second
	// idleLimit is how long the server lets a frozen node keep a transaction open, and with it the turn to write.
	idleLimit = 3 * time.Second
	// oldestPostgres is the first with idle_session_timeout.
	oldestPostgres = 14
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
	connection := config.ConnConfig
	connection.Password = cmp.Or(password, connection.Password)
	connection.ConnectTimeout = cmp.Or(connection.ConnectTimeout, connectTimeout)
	connection.RuntimeParams["idle_in_transaction_session_timeout"] = strconv.FormatInt(idleLimit.Milliseconds(), 10)
	return config, nil
}

// OpenPostgres creates or upgrades the schema of a database that several nodes share, and joins them.
func OpenPostgres(ctx context.Context, address string, offline bool) (*DB, error) {
	config, err := parseURL(address)
	if err != nil {
		return nil, fmt.Errorf("the database's URL: %w", err)
	}
	if offline {
		config.ConnConfig.LookupFunc = lookUpLoopback
	}
	db := &DB{}
	if err := db.openPostgres(ctx, config); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database %q at %s: %w", config.ConnConfig.Database, config.ConnConfig.Host, err), db.Close())
	}
	return db, nil
}

func lookUpLoopback(ctx context.Context, host string) ([]string, error) {
	if !outbound.IsLoopback(host) {
		return nil, outbound.ErrOffline
	}
	return net.DefaultResolver.LookupHost(ctx, host)
}

func (db *DB) openPostgres(ctx context.Context, config *pgxpool.Config) (err error) {
	id := strings.ToLower(rand.Text()[:12])
	config.ConnConfig.RuntimeParams["application_name"] = connectionName(id)
	if db.postgres, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	db.writePool = stdlib.OpenDBFromPool(db.postgres)
	if err := db.migratePostgres(ctx, config.ConnConfig); err != nil {
		return err
	}
	if db.member, err = join(ctx, id, config); err != nil {
		return err
	}
	if db.writer, err = gorm.Open(dialect{&postgres.Dialector{Config: &postgres.Config{Conn: db.writePool}}}, ormConfig()); err != nil {
		return err
	}
	patient := patientPool{DB: db.writePool, member: db.member}
	db.reader, err = gorm.Open(dialect{&postgres.Dialector{Config: &postgres.Config{Conn: patient}}}, ormConfig())
	return err
}

// migratePostgres lets nodes that start together take turns. The lock ends with its connection.
func (db *DB) migratePostgres(ctx context.Context, config *pgx.ConnConfig) error {
	guard, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer guard.Close(ctx)
	if err := checkServer(ctx, guard); err != nil {
		return err
	}
	if _, err := guard.Exec(ctx, "SET idle_session_timeout = '5min'; SELECT pg_advisory_lock(1, hashtext(current_schema()))"); err != nil {
		return err
	}
	files, err := withByteOrder(migrations.Files)
	if err != nil {
		return err
	}
	return migrate(ctx, goose.DialectPostgres, db.writePool, files)
}

func checkServer(ctx context.Context, connection *pgx.Conn) error {
	var (
		version           int
		encoding, commits string
	)
	err := connection.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000,
		current_setting('server_encoding'), current_setting('synchronous_commit')`).Scan(&version, &encoding, &commits)
	switch {
	case err != nil:
		return err
	case version < oldestPostgres:
		return fmt.Errorf("it is PostgreSQL %d, and souk needs %d or later", version, oldestPostgres)
	case encoding != "UTF8":
		return fmt.Errorf("its encoding is %s, and souk needs UTF8", encoding)
	case commits == "off":
		return errors.New("its synchronous_commit is off, so a crash could take back a payment that was already sent")
	}
	return nil
}

var textColumn = regexp.MustCompile(`(\b[a-z_0-9]+\s+TEXT)\b`)

// withByteOrder makes text columns sort as they do in SQLite, whatever the database's locale.
func withByteOrder(files fs.FS) (fs.FS, error) {
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return nil, err
	}
	changed := fstest.MapFS{}
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		changed[name] = &fstest.MapFile{Data: textColumn.ReplaceAll(text, []byte(`$1 COLLATE "C"`))}
	}
	return changed, nil
}

// dialect puts U+FFFD for the bytes that PostgreSQL refuses in text, so that no stranger's words can make a write fail.
type dialect struct {
	*postgres.Dialector
}

func (d dialect) BindVarTo(writer clause.Writer, statement *gorm.Statement, value any) {
	if text := reflect.ValueOf(value); text.Kind() == reflect.String {
		if clean := strings.ToValidUTF8(strings.ReplaceAll(text.String(), "\x00", "\uFFFD"), "\uFFFD"); clean != text.String() {
			statement.Vars[len(statement.Vars)-1] = clean
		}
	}
	d.Dialector.BindVarTo(writer, statement, value)
}
