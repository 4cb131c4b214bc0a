package settings

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"souk/internal/testkit/expect"
)

// figures flattens JSON to its numbers, by paths in which Go's spelling of a name equals the published one.
func figures(path string, value any, into map[string]string) {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			figures(path+"/"+strings.ToLower(strings.ReplaceAll(name, "_", "")), field, into)
		}
	case []any:
		for i, item := range value {
			figures(path+"/"+strconv.Itoa(i), item, into)
		}
	case json.Number, string:
		if !strings.Contains(path, "/ext") {
			into[path] = fmt.Sprint(value)
		}
	}
}

func parse(t *testing.T, encoded []byte, into any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(string(encoded)))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		t.Fatal(err)
	}
}

func TestSettingsAreMainnets(t *testing.T) {
	encoded, err := os.ReadFile(filepath.Join(expect.Data(t), "soroban-settings.json"))
	if err != nil {
		t.Fatal(err)
	}
	var published struct {
		Entries []map[string]any `json:"updated_entry"`
	}
	parse(t, encoded, &published)
	want := map[string]string{}
	for _, entry := range published.Entries {
		// There is no consensus here, and nothing runs in parallel.
		delete(entry, "scp_timing")
		delete(entry, "contract_parallel_compute_v0")
		if samples, ok := entry["live_soroban_state_size_window"].([]any); ok {
			sum := 0
			for _, sample := range samples {
				size, _ := strconv.Atoi(sample.(string))
				sum += size
			}
			entry["live_soroban_state_size_window"] = []any{strconv.Itoa(sum / len(samples))}
		}
		figures("", entry, want)
	}

	got := map[string]string{}
	for _, stored := range encodedEntries() {
		entry, err := stored.Decode()
		if err != nil {
			t.Fatal(err)
		}
		setting := entry.Data.ConfigSetting
		arm, _ := setting.ArmForSwitch(int32(setting.ConfigSettingId))
		encoded, err := json.Marshal(setting)
		if err != nil {
			t.Fatal(err)
		}
		var arms map[string]any
		parse(t, encoded, &arms)
		name := strings.TrimPrefix(setting.ConfigSettingId.String(), "ConfigSettingIdConfigSetting")
		figures("/"+strings.ToLower(name), arms[arm], got)
	}

	if len(got) != len(want) || len(want) < 4*len(costs) {
		t.Errorf("we have %d figures, and mainnet %d", len(got), len(want))
	}
	for path, figure := range want {
		if got[path] != figure {
			t.Errorf("%s = %q, want %s", path, got[path], figure)
		}
	}
}
