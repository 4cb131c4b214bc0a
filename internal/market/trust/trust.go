// Package trust keeps the lists of agents that a node's owner trusts, or has banned.
package trust

import (
	"context"
	"errors"
	"fmt"

	"github.com/stellar/go-stellar-sdk/strkey"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/model/wire"
	"souk/internal/platform/store"
)

// List is one of the two lists.
type List string

// The lists.
const (
	Trust List = "trust"
	Ban   List = "ban"
)

// Why a change to a list is refused.
var (
	ErrUnknownSubject = errors.New("this is neither the id of an agent in the registry nor an owner's address")
	ErrNotOnList      = errors.New("this is not on the list")
	ErrOwnerBanned    = errors.New("the agent's owner is banned; remove that ban first")
)

type entry struct {
	// Subject is an agent's id or an owner's address. No id is as long as an address.
	Subject string `gorm:"primaryKey"`
	List    List
	Created store.Millis
}

func (entry) TableName() string { return "trust_entries" }

// Lists gives the list that each subject is on.
type Lists map[string]List

// Read reads both lists.
func Read(db *gorm.DB) (Lists, error) {
	var entries []entry
	err := db.Find(&entries).Error
	lists := make(Lists, len(entries))
	for _, e := range entries {
		lists[e.Subject] = e.List
	}
	return lists, err
}

// Bans says whether an agent, or its owner, is banned.
func (l Lists) Bans(agent registry.Agent) bool {
	return l[agent.ID] == Ban || l[agent.Owner] == Ban
}

// Trusts says whether an agent, or its owner, is trusted and neither is banned.
func (l Lists) Trusts(agent registry.Agent) bool {
	return (l[agent.ID] == Trust || l[agent.Owner] == Trust) && !l.Bans(agent)
}

// Add puts a subject on a list, and takes it off the other. An id must be registered already: a free one could be taken
// by anyone, who would then be trusted.
func Add(ctx context.Context, db *store.DB, snapshot *catalog.Snapshot, list List, subject string) error {
	agent, listed := snapshot.Agent(subject)
	if !listed && !isAddress(subject) {
		return fmt.Errorf("%w: %.60q", ErrUnknownSubject, subject)
	}
	return db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock("trust"); err != nil {
			return err
		}
		lists, err := Read(tx.DB)
		switch {
		case err != nil:
			return err
		case list == Trust && lists[agent.Owner] == Ban:
			return fmt.Errorf("%w: %s", ErrOwnerBanned, agent.Owner)
		case lists[subject] == list:
			return nil
		}
		return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&entry{Subject: subject, List: list, Created: store.Now()}).Error
	})
}

// Remove takes a subject off a list.
func Remove(ctx context.Context, db *store.DB, list List, subject string) error {
	return db.Write(ctx, func(tx *store.Tx) error {
		result := tx.Delete(&entry{}, "subject = ? AND list = ?", subject, list)
		if result.Error == nil && result.RowsAffected == 0 {
			return fmt.Errorf("%w: %.60q", ErrNotOnList, subject)
		}
		return result.Error
	})
}

// Show gives one list, oldest entry first, with the active agents that each entry covers.
func Show(ctx context.Context, db *store.DB, snapshot *catalog.Snapshot, list List) (wire.TrustList, error) {
	var entries []entry
	err := db.Read(ctx).Order("created, subject").Find(&entries, "list = ?", list).Error
	covered := map[string][]string{}
	for _, agent := range snapshot.All() {
		covered[agent.ID], covered[agent.Owner] = []string{agent.ID}, append(covered[agent.Owner], agent.ID)
	}
	shown := wire.TrustList{List: string(list), Entries: make([]wire.TrustEntry, len(entries))}
	for i, e := range entries {
		shown.Entries[i] = wire.TrustEntry{Subject: e.Subject, Agents: append([]string{}, covered[e.Subject]...), CreatedAt: e.Created.Time().UTC()}
	}
	return shown, err
}

func isAddress(text string) bool {
	return strkey.IsValidEd25519PublicKey(text) || strkey.IsValidContractAddress(text)
}
