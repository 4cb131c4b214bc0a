package operator

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/gateway/upstream"
	"souk/internal/model/capability"
)

func nameOf(title string) string {
	name := strings.TrimLeft(upstream.SnakeCase(title), "0123456789_")
	if name = clip(name, maxNameLen, "_"); name == "" || VetID(name+"_", nil, nil) != nil || capability.IsCity(name+"_x") {
		return "seller"
	}
	return name
}

// clip shortens a text to whole words where it can.
func clip(text string, limit int, space string) string {
	if len(text) <= limit {
		return text
	}
	if at := strings.LastIndex(text[:limit+1], space); at > 0 {
		return text[:at]
	}
	return strings.ToValidUTF8(text[:limit], "")
}

// fitName keeps apart long names that begin alike.
func fitName(name string) string {
	if len(name) <= registry.MaxNameLen {
		return name
	}
	tag := fmt.Sprintf("_%.3x", sha256.Sum256([]byte(name)))
	return clip(name, registry.MaxNameLen-len(tag), "_") + tag
}

// capabilityOf keeps an operation out of the market's own buckets, whose input and output it does not have.
func (m *Menu) capabilityOf(op upstream.Operation) string {
	name := fitName(op.Name)
	if CheckID(name) != nil || capability.IsStandard(name) || VetCapability(name, DefaultRole(name)) != nil {
		return fitName(m.Name + "_" + cmp.Or(op.Name, fmt.Sprintf("%.3x", sha256.Sum256([]byte(op.OwnName)))))
	}
	return name
}

func (m *Menu) idOf(capabilityName string) string {
	return fitName(m.Name + "_" + strings.TrimPrefix(capabilityName, m.Name+"_"))
}

func (m *Menu) isCalled(op upstream.Operation, name string) bool {
	return name == op.OwnName || name == m.capabilityOf(op) || op.Name != "" && upstream.SnakeCase(name) == op.Name
}

// Place gives each item its endpoint, and an id that its owner has or may take. It checks all before any is written.
func (m *Menu) Place(base, owner string, builtin []string, rows []registry.Agent) error {
	var own, others []string
	for _, row := range rows {
		if row.Owner == owner {
			own = append(own, row.ID)
		} else {
			others = append(others, row.ID)
		}
	}
	for _, item := range m.Listings {
		item.Endpoint = base + "/" + item.Capability
		// Many services have the title that their framework gave them.
		tagged := fitName(item.ID + "_" + strings.ToLower(owner[len(owner)-6:]))
		if slices.Contains(own, tagged) || !slices.Contains(own, item.ID) && VetID(item.ID, builtin, others) != nil {
			item.ID = tagged
		}
		listing := item.Listing(cmp.Or(m.Payee, stellarrpc.Nobody))
		listing.PriceMicro = cmp.Or(listing.PriceMicro, 1) // A dry run may have no price yet.
		err := listing.Validate()
		if err == nil && !slices.Contains(own, item.ID) {
			err = cmp.Or(VetID(item.ID, builtin, others), VetCapability(item.Capability, DefaultRole(item.Capability)))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", item.Capability, err)
		}
	}
	return nil
}
