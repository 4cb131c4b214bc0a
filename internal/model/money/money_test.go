package money

import (
	"errors"
	"math"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Amount{
		"0": 0, "0.0000001": 1, "0.05": 500_000, ".5": 5_000_000, "12.": 120_000_000, "1.500000000": 15_000_000,
		"922337203685.4775807": math.MaxInt64,
	} {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("Parse(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"0.00000001": "decimal places", "1e-7": "plain decimal", "-1": "negative", "": "plain decimal",
		".": "plain decimal", "1.2.3": "plain decimal", "+1": "plain decimal", "1 0": "plain decimal",
		"922337203685.4775808": "too large",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q): error %v, want %q", text, err, want)
		}
	}
}

func TestRegistryPrices(t *testing.T) {
	amount, err := FromMicro(1000)
	if err != nil || amount != 10_000 || amount.String() != "0.001" {
		t.Errorf("FromMicro(1000) = %d, %v", amount, err)
	}
	if _, err := FromMicro(math.MaxInt64); !errors.Is(err, errOverflow) {
		t.Errorf("overflow gave %v", err)
	}
	if _, err := Amount(15).ToMicro(); err == nil {
		t.Error("a seventh decimal place was dropped silently")
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"0.05", "1e-7", "-1", "922337203685.4775807", "00.10"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		amount, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(amount.String()); amount < 0 || err != nil || again != amount {
			t.Fatalf("%q gave %d, which reads back as %d, %v", text, amount, again, err)
		}
	})
}
