package registry

import (
	"os"
	"regexp"
	"strconv"
	"testing"
)

func TestEveryContractErrorHasAName(t *testing.T) {
	source, err := os.ReadFile("../../../contracts/registry/src/error.rs")
	if err != nil {
		t.Fatal(err)
	}
	variants := regexp.MustCompile(`(\w+) = (\d+),`).FindAllStringSubmatch(string(source), -1)
	if len(variants) != len(byNumber) {
		t.Errorf("the contract has %d errors, and the binding %d", len(variants), len(byNumber))
	}
	for _, variant := range variants {
		if number, _ := strconv.Atoi(variant[2]); byNumber[number] == nil {
			t.Errorf("%s (%d) has no Go error", variant[1], number)
		}
	}
}
