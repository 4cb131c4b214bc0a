package arenahost

import (
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"

	"souk/internal/games/arena"
	"souk/internal/games/world"
	"souk/internal/platform/store"
)

// The bounds of a password, in characters.
const (
	MinPassword = 8
	MaxPassword = 256
)

const (
	// hashRounds is OWASP's figure for PBKDF2 with SHA-256. A stored hash names its own, so this can rise.
	hashRounds = 600_000
	// hashFormat has the rounds, the salt and the key.
	hashFormat      = "pbkdf2-sha256 %d %s %x"
	longestHashWait = 10 * time.Second
)

var (
	// ErrRegistered reports a name that already has an account.
	ErrRegistered = errors.New("that name is already registered")
	// ErrLogin reports a name with no account, or a wrong password.
	ErrLogin = errors.New("wrong name or password")
)

type accountRow struct {
	Folded, Name, PasswordHash string
	Created                    store.Millis
}

func (accountRow) TableName() string { return "arena_accounts" }

// account gives the zero row for a name that is not registered. The name must have passed arena.CheckName.
func (h *Host) account(ctx context.Context, name string) (row accountRow, err error) {
	err = h.cfg.DB.Read(ctx).Limit(1).Find(&row, "folded = ?", strings.ToLower(name)).Error
	return row, err
}

// Register reserves a name for whoever knows the password.
func (h *Host) Register(ctx context.Context, name, password string) error {
	if err := arena.CheckName(name); err != nil {
		return err
	}
	if length := utf8.RuneCountInString(password); length < MinPassword || length > MaxPassword {
		return arena.Refuse("bad_password", "a password has %d to %d characters", MinPassword, MaxPassword)
	}
	salt := rand.Text()
	key, err := h.stretch(ctx, password, salt, hashRounds)
	if err != nil {
		return err
	}
	row := accountRow{Folded: strings.ToLower(name), Name: name, PasswordHash: fmt.Sprintf(hashFormat, hashRounds, salt, key), Created: store.Now()}
	err = h.cfg.DB.Write(ctx, func(tx *store.Tx) error { return tx.Create(&row).Error })
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return ErrRegistered
	}
	return err
}

// LogIn keeps a seat whose agent may choose the account's name. The caller limits the rate of guesses.
func (h *Host) LogIn(ctx context.Context, name, password string) (Ticket, error) {
	if arena.CheckName(name) != nil {
		return Ticket{}, ErrLogin
	}
	account, err := h.account(ctx, name)
	if err != nil {
		return Ticket{}, err
	} else if account.Name == "" {
		return Ticket{}, ErrLogin // At once: which names are registered is no secret.
	}
	var (
		rounds int
		salt   string
		want   []byte
	)
	if _, err := fmt.Sscanf(account.PasswordHash, hashFormat, &rounds, &salt, &want); err != nil {
		return Ticket{}, fmt.Errorf("read the password hash of %s: %w", account.Name, err)
	}
	got, err := h.stretch(ctx, password, salt, rounds)
	if err != nil {
		return Ticket{}, err
	} else if subtle.ConstantTimeCompare(got, want) != 1 {
		return Ticket{}, ErrLogin
	}
	return h.join(ctx, account.Name)
}

func (h *Host) stretch(ctx context.Context, password, salt string, rounds int) ([]byte, error) {
	select {
	case h.hashing <- struct{}{}:
		defer func() { <-h.hashing }()
		return pbkdf2.Key(sha256.New, password, []byte(salt), rounds, sha256.Size)
	case <-time.After(longestHashWait):
		return nil, world.ErrBusy
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
