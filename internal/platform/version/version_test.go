package version

import (
	"runtime/debug"
	"testing"
)

func TestTheVersionSuitsAUserAgent(t *testing.T) {
	for named, want := range map[string]string{"": "devel", "(devel)": "devel", "v1.2.3": "v1.2.3"} {
		if got := describe(&debug.BuildInfo{Main: debug.Module{Version: named}}, true).Version; got != want {
			t.Errorf("%q gave %q, want %q", named, got, want)
		}
	}
}
