// Package version says which souk this is.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// release is set by scripts/release. Other builds have what the go tool read from git.
var release string

// Build describes a binary.
type Build struct {
	// Version is a release's name, a pseudo-version, or "devel".
	Version string `json:"version"`
	Commit  string `json:"commit,omitempty"`
	Go      string `json:"go"`
	System  string `json:"system"`
}

// Current is the build that is running.
var Current = describe(debug.ReadBuildInfo())

func describe(info *debug.BuildInfo, known bool) Build {
	build := Build{Version: "devel", Go: runtime.Version(), System: runtime.GOOS + "/" + runtime.GOARCH}
	if known {
		if named := info.Main.Version; named != "" && named != "(devel)" { // A User-Agent's version has no brackets.
			build.Version = named
		}
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				build.Commit = setting.Value
			}
		}
	}
	build.Version = cmp.Or(release, build.Version)
	return build
}
