package rules

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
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
