package docs

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// owners are the packages that own tables. A table that is not here belongs to the one package that names it.
var owners = map[string][]string{
	"internal/payment/buyer":  {"purchases", "postings", "channels"},
	"internal/payment/budget": {"allowances"},
	"internal/payment/seller": {"claims", "channel_accounts"},
	"internal/market/hire":    {"decisions", "records", "record_gaps", "standings", "price_units"},
	"internal/market/journal": {"events"},
	"internal/market/trials":  {"trials", "trial_scores", "trial_buckets", "answer_disputes"},
	"internal/audit/report":   {"payments", "tallies", "agent_changes", "market_events", "bucket_leaders"},
	"internal/games/world":    {"worlds", "world_events", "world_players"},
	"internal/platform/store": {"nodes", "writers", "locks", "agreements"},
	"manager":                 {"sessions", "steps", "table_rows", "step_rows", "declined_sessions"},
}

var (
	createsTable = regexp.MustCompile(`CREATE TABLE (\w+)`)
	namesTable   = regexp.MustCompile(`\b(?:FROM |JOIN |INTO |UPDATE |Table\(")(\w+)`)
	// otherDatabases are folders whose SQL is not for the node's database, or makes up its rows for a measurement.
	otherDatabases = []string{"node_modules", "bench", "contracts", "x402", "internal/chain/localnet"}
)

func TestATableIsNamedOnlyByItsOwner(t *testing.T) {
	named := tablesByPackage(t)
	ownerOf := map[string]string{}
	for pkg, tables := range owners {
		for _, table := range tables {
			ownerOf[table] = pkg
		}
	}
	for _, pkg := range slices.Sorted(maps.Keys(named)) {
		for _, table := range named[pkg] {
			if ownerOf[table] == "" {
				ownerOf[table] = pkg
			}
			if ownerOf[table] != pkg {
				t.Errorf("%s has SQL for the table %s; call its owner, %s", pkg, table, ownerOf[table])
			}
		}
	}
	if !slices.Contains(named["internal/payment/buyer"], "purchases") {
		t.Error("the search finds no SQL")
	}
}

// tablesByPackage gives the node's tables that each package's SQL names, tests aside.
func tablesByPackage(t *testing.T) map[string][]string {
	repository := os.DirFS("../..")
	named, created := map[string][]string{}, map[string][]string{}
	err := fs.WalkDir(repository, ".", func(file string, _ fs.DirEntry, err error) error {
		if slices.Contains(otherDatabases, file) {
			return fs.SkipDir
		}
		if err != nil || strings.HasSuffix(file, "_test.go") || path.Ext(file) != ".go" && path.Ext(file) != ".sql" {
			return err
		}
		text, err := fs.ReadFile(repository, file)
		pkg := path.Dir(file)
		created[pkg], named[pkg] = append(created[pkg], captures(createsTable, text)...), append(named[pkg], captures(namesTable, text)...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	delete(named, "migrations")
	for pkg, tables := range named {
		// A package's own CREATE TABLE is for a database of its own, as the audit's is.
		named[pkg] = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(tables))), func(table string) bool {
			return !slices.Contains(created["migrations"], table) || slices.Contains(created[pkg], table)
		})
	}
	return named
}

func captures(pattern *regexp.Regexp, text []byte) (found []string) {
	for _, match := range pattern.FindAllSubmatch(text, -1) {
		found = append(found, string(match[1]))
	}
	return found
}
