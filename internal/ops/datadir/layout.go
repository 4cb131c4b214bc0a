package datadir

import (
	"slices"
	"strings"
)

// The names in a data folder that several packages use. docs/reference/settings.md lists them all.
const (
	BooksFile = "souk.db"
	LockFile  = "lock"
	// CacheFolder is used if the user has no cache folder.
	CacheFolder = "cache"
	// PaywallsFolder has a data folder for each agent's paywall, under the agent's id.
	PaywallsFolder = "paywalls"

	probePrefix = ".probe-"
)

// IsTransient says whether a backup can leave out a slash-separated path in a data folder: a cache, a file of the file
// system's own, or one that means something only to a running process.
func IsTransient(path string) bool {
	names := strings.Split(path, "/")
	base, chosenByUser := names[len(names)-1], false
	for _, folder := range names[:len(names)-1] {
		chosenByUser = !chosenByUser && (folder == addressesFolder || folder == PaywallsFolder)
	}
	transient := slices.Contains([]string{CacheFolder, LockFile, ownerFile, "lost+found"}, base) ||
		strings.HasSuffix(base, "-shm") || strings.HasPrefix(base, probePrefix)
	return transient && !chosenByUser
}
