package city

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"souk/internal/games/world"
)

// checkText admits a stranger's text only if it is short and all of it is visible.
func checkText(field, text string, most int) error {
	if utf8.RuneCountInString(text) > most {
		return world.Malformed("%s is over %d characters", field, most)
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, isHidden) {
		return world.Malformed("%s has a control or invisible character", field)
	}
	return nil
}

// isHidden lets unassigned characters through, since each version of Unicode assigns thousands of them.
func isHidden(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Zl, unicode.Zp)
}

// tidy makes any text pass checkText.
func tidy(text string, most int) string {
	return fmt.Sprintf("%.*s", most, strings.Join(strings.FieldsFunc(text, isHidden), " "))
}

func checkName(field, name string, most int) error {
	if err := checkText(field, name, most); err != nil {
		return err
	}
	if Slug(name) == "" {
		return world.Malformed("%s must have a letter or a digit", field)
	}
	return nil
}

// Slug gives the id of a name: a lowercase letter and then up to 39 lowercase letters, digits and underscores. It is
// empty if the name is all spaces and punctuation. An id is its own slug.
func Slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return r < utf8.RuneSelf && (r < 'a' || r > 'z') && (r < '0' || r > '9') || unicode.IsSpace(r)
	})
	whole := strings.Join(words, "_")
	slug := strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			return -1
		}
		return r
	}, whole)
	if whole == "" || slug == whole && len(slug) <= maxSlug && slug[0] >= 'a' {
		return slug
	}
	// What does not fit is stood for by a checksum, so that names in other scripts stay apart.
	if slug == "" || slug[0] < 'a' {
		slug = "x" + slug
	}
	return Slug(fmt.Sprintf("%.*s_%08x", maxSlug-9, slug, crc32.ChecksumIEEE([]byte(whole))))
}

// title turns an id into a name.
func title(id string) string {
	return strings.ToUpper(id[:1]) + strings.ReplaceAll(id[1:], "_", " ")
}

// counted is the rules' own, since the state keeps its sentences and their wording must never change.
func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(n, 10) + " " + noun
}

func inCoins(amount Coins) string {
	return counted(amount, "coin")
}

func inSeconds(seconds int64) string {
	return counted(seconds, "second")
}
