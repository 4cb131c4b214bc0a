package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"gorm.io/gorm"

	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/payment/budget"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
)

const maxKeys = 1000

// Keys holds the API keys. Only their hashes are stored.
type Keys struct {
	DB *store.DB
}

type apiKey struct {
	ID       string
	Hash     string
	Name     string
	PerQuery money.Amount
	PerDay   money.Amount
	Created  store.Millis
	Revoked  bool
}

func hash(secret string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(secret)))
}

func (k apiKey) shown() wire.Key {
	return wire.Key{
		ID: k.ID, NewKey: wire.NewKey{Name: k.Name, PerQuery: k.PerQuery, PerDay: k.PerDay},
		CreatedAt: k.Created.Time(), Revoked: k.Revoked,
	}
}

// Create makes a key, and gives its secret this once.
func (k Keys) Create(ctx context.Context, wanted wire.NewKey) (wire.Key, error) {
	if wanted.PerQuery == 0 || wanted.PerDay == 0 {
		return wire.Key{}, wire.Errorf(http.StatusBadRequest, "a key's caps must be above zero")
	}
	secret := "souk_" + strings.ToLower(rand.Text())
	key := apiKey{
		ID: "k_" + strings.ToLower(rand.Text()[:8]), Hash: hash(secret), Name: plaintext.Line(wanted.Name, 64),
		PerQuery: wanted.PerQuery, PerDay: wanted.PerDay, Created: store.Now(),
	}
	err := k.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock("api keys"); err != nil {
			return err
		}
		var count int64
		if err := tx.Model(&apiKey{}).Where("NOT revoked").Count(&count).Error; err != nil {
			return err
		}
		if count >= maxKeys {
			return wire.Errorf(http.StatusConflict, "a node has at most %d keys; revoke one first", maxKeys)
		}
		return tx.Create(&key).Error
	})
	shown := key.shown()
	shown.Secret = secret
	return shown, err
}

// List gives the keys in use, then those most recently made of the revoked.
func (k Keys) List(ctx context.Context) ([]wire.Key, error) {
	var keys []apiKey
	if err := k.DB.Read(ctx).Order("revoked, created DESC").Limit(2 * maxKeys).Find(&keys).Error; err != nil {
		return nil, err
	}
	shown := make([]wire.Key, len(keys))
	for i, key := range keys {
		used, err := budget.Used(k.DB.Read(ctx), budget.OfCaller(key.ID, key.PerDay)[0].Scope)
		if err != nil {
			return nil, err
		}
		shown[i] = key.shown()
		shown[i].UsedToday = used
	}
	return shown, nil
}

// Revoke ends a key's use. Queries that it has begun run on.
func (k Keys) Revoke(ctx context.Context, id string) error {
	return k.DB.Write(ctx, func(tx *store.Tx) error {
		result := tx.Model(&apiKey{}).Where("id = ?", id).Update("revoked", true)
		if result.Error == nil && result.RowsAffected == 0 {
			return wire.Errorf(http.StatusNotFound, "no key has that id")
		}
		return result.Error
	})
}

// everMade counts revoked keys too, or revoking the last one would open the node to everyone.
func (k Keys) everMade(ctx context.Context) (made bool, err error) {
	err = k.DB.Read(ctx).Raw("SELECT EXISTS (SELECT 1 FROM api_keys)").Scan(&made).Error
	return made, err
}

func (k Keys) find(ctx context.Context, secret string) (apiKey, error) {
	var key apiKey
	err := k.DB.Read(ctx).Take(&key, "hash = ? AND NOT revoked", hash(secret)).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return key, wire.Errorf(http.StatusUnauthorized, "the API key is unknown or revoked")
	}
	return key, err
}
