package plaintext

import (
	"cmp"
	"path"
	"regexp"
	"strings"
)

const maxStemBytes = 100

var (
	notInFilename = regexp.MustCompile(`[^\pL\pM\pN._-]+`)
	fileExtension = regexp.MustCompile(`^\.[A-Za-z0-9]{1,10}$`)
	windowsDevice = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\pN|lpt\pN)(\.|$)`)
)

// Filename makes a stranger's name for a file safe to save under and to type, on any system: it has no folder, is not
// hidden, and is no device or flag. A name with no extension is given the one supplied.
func Filename(name, extension string) string {
	name = path.Base("/" + strings.ReplaceAll(name, `\`, "/"))
	name = strings.Trim(notInFilename.ReplaceAllString(name, "_"), "._-")
	if own := path.Ext(name); fileExtension.MatchString(own) {
		name, extension = strings.TrimSuffix(name, own), own
	}
	name = strings.TrimRight(strings.ToValidUTF8(name[:min(len(name), maxStemBytes)], ""), ".")
	if windowsDevice.MatchString(name) {
		name = "file_" + name
	}
	return cmp.Or(name, "file") + extension
}
