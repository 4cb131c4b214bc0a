package datadir

import (
	"regexp"
	"runtime"
	"strings"
)

var needsNoQuotes = regexp.MustCompile(`^[\w/.:@+-]+$`)

// Command writes out a souk command for the user to run on this folder. Unless that is the default one, it names it.
func (d Dir) Command(words ...string) string {
	command := "souk " + strings.Join(words, " ")
	if usual, err := Default(); err == nil && usual == d.Path {
		return command
	}
	switch {
	case needsNoQuotes.MatchString(d.Path):
		return command + " --data " + d.Path
	case runtime.GOOS == "windows":
		return command + ` --data "` + d.Path + `"`
	}
	return command + " --data '" + strings.ReplaceAll(d.Path, "'", `'\''`) + "'"
}
