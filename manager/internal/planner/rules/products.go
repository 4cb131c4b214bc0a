package rules

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
)

const maxProductID = 40

var (
	betweenWords = regexp.MustCompile(`(?:[^a-z0-9\x{80}-\x{10FFFF}]|[\p{Z}\x{85}])+`)
	beyondASCII  = regexp.MustCompile(`[^\x00-\x7F]`)
)

// productID is how a product's name is written in its bucket. What does not fit is stood for by a checksum. The manager
// imports nothing of the city's, so a test holds this to the city's own rule.
func productID(name string) string {
	whole := strings.Trim(betweenWords.ReplaceAllString(strings.ToLower(name), "_"), "_")
	id := beyondASCII.ReplaceAllString(whole, "")
	if whole == "" || id == whole && len(id) <= maxProductID && id[0] >= 'a' {
		return id
	}
	if id == "" || id[0] < 'a' {
		id = "x" + id
	}
	return productID(fmt.Sprintf("%.*s_%08x", maxProductID-9, id, crc32.ChecksumIEEE([]byte(whole))))
}

// productsByID has the city's buckets under their own ids, and under those of their products' names. A name takes no
// bucket's id, and one that two products share leads to neither.
func productsByID(roles []plan.Role) map[string]plan.Role {
	products, sharing := map[string]plan.Role{}, map[string]int{}
	for _, role := range roles {
		if id := productID(role.Product); id != "" {
			if products[id], sharing[id] = role, sharing[id]+1; sharing[id] > 1 {
				delete(products, id)
			}
		}
	}
	for _, role := range roles {
		if capability.IsCityTrade(role.Capability) {
			_, id, _ := strings.Cut(role.Capability, "_")
			products[id] = role
		}
	}
	return products
}
