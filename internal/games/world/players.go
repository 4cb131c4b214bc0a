package world

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"github.com/stellar/go-stellar-sdk/keypair"
	"gorm.io/gorm"

	"souk/internal/platform/store"
)

// ErrUnknownPlayer reports a token that is wrong or was replaced, or an actor whose key the node does not hold.
var ErrUnknownPlayer = errors.New("unknown player")

// Players holds the keys of one game's players who have a bearer token in place of a key. Neither is stored: a token
// is kept as its hash, and a key is derived from the keeper's.
type Players struct {
	logStore *LogStore
	realm    string
}

// Players gives the token holders of a game. A token is good in its own realm only.
func (s *LogStore) Players(realm string) Players {
	return Players{logStore: s, realm: realm}
}

type playerRow struct {
	Realm, Actor, Handle, TokenHash string
	Created                         store.Millis
}

func (playerRow) TableName() string { return "world_players" }

// Derive gives the key that a handle stands for. House agents have fixed handles, and no token.
func (p Players) Derive(handle string) *keypair.Full {
	mac := hmac.New(sha256.New, []byte(p.logStore.keeper.Seed()))
	mac.Write([]byte("souk world player\n" + p.realm + "\n" + handle))
	key, _ := keypair.FromRawSeed([32]byte(mac.Sum(nil))) // Any 32 bytes are a seed.
	return key
}

// Enrol makes a player. The token cannot be had again.
func (p Players) Enrol(ctx context.Context) (key *keypair.Full, token string, err error) {
	handle, token := rand.Text(), p.newToken()
	key = p.Derive(handle)
	row := playerRow{Realm: p.realm, Actor: key.Address(), Handle: handle, TokenHash: hashToken(token), Created: store.Now()}
	return key, token, p.logStore.db.Write(ctx, func(tx *store.Tx) error { return tx.Create(&row).Error })
}

// Rotate gives a new token for the same player, and ends the old one. Of two rotations at once, one fails.
func (p Players) Rotate(ctx context.Context, old string) (token string, err error) {
	token = p.newToken()
	return token, p.logStore.db.Write(ctx, func(tx *store.Tx) error {
		changed := tx.Model(&playerRow{}).Where("realm = ? AND token_hash = ?", p.realm, hashToken(old)).Update("token_hash", hashToken(token))
		if changed.Error == nil && changed.RowsAffected == 0 {
			return ErrUnknownPlayer
		}
		return changed.Error
	})
}

// Forget removes a player whom the rules did not admit, or whose game is over.
func (p Players) Forget(ctx context.Context, actor string) error {
	return p.logStore.db.Write(ctx, func(tx *store.Tx) error {
		return tx.Where("realm = ? AND actor = ?", p.realm, actor).Delete(&playerRow{}).Error
	})
}

// ByToken gives the key of a token's holder.
func (p Players) ByToken(ctx context.Context, token string) (*keypair.Full, error) {
	return p.find(ctx, "token_hash = ?", hashToken(token))
}

// ByActor gives an enrolled player's key.
func (p Players) ByActor(ctx context.Context, actor string) (*keypair.Full, error) {
	return p.find(ctx, "actor = ?", actor)
}

func (p Players) find(ctx context.Context, condition, value string) (*keypair.Full, error) {
	var row playerRow
	err := p.logStore.db.Read(ctx).Where("realm = ?", p.realm).Take(&row, condition, value).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, ErrUnknownPlayer
	} else if err != nil {
		return nil, err
	}
	return p.Derive(row.Handle), nil
}

func (p Players) newToken() string {
	return p.realm + "_" + rand.Text()
}

// hashToken needs no salt or stretching, since a token is 128 random bits.
func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
