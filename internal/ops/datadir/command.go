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
	return command + " --data " + ShellWord(d.Path)
}

// ShellWord quotes text, if it needs that to be one word of a Command.
func ShellWord(text string) string {
	switch {
	case needsNoQuotes.MatchString(text):
		return text
	case runtime.GOOS == "windows":
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
