package contracts

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestBuildsMatchTheirSources(t *testing.T) {
	for build, paths := range map[string]string{
		"contracts": "Cargo.toml Cargo.lock registry escrow channel custody wasm/registry.wasm wasm/escrow.wasm wasm/channel.wasm",
		"host":      "host wasm/host.wasm.gz",
	} {
		var roots []string
		for name := range strings.FieldsSeq(paths) {
			roots = append(roots, "contracts/"+name)
		}
		changed, err := changedSinceStamp(os.DirFS(".."), "contracts/wasm/"+build+".sha256", roots...)
		if err != nil {
			t.Fatal(err)
		}
		if len(changed) > 0 {
			t.Errorf("%s changed since the last build; run contracts/build %s", strings.Join(changed, ", "), build)
		}
	}
}

func TestStampNoticesEveryKindOfChange(t *testing.T) {
	fresh := fstest.MapFS{}
	var stamp []byte
	for _, name := range []string{"c/Cargo.lock", "c/Cargo.toml", "c/src/lib.rs", "c/src/old.rs", "wasm/c.wasm"} {
		fresh[name] = &fstest.MapFile{Data: []byte(name)}
		stamp = fmt.Appendf(stamp, "%x  %s\n", sha256.Sum256([]byte(name)), name)
	}
	fresh["wasm/c.sha256"] = &fstest.MapFile{Data: stamp}

	tree := maps.Clone(fresh)
	for _, name := range []string{"c/Cargo.lock", "c/src/deep/new.rs", "c/src/lib.rs", "c/src/test/mod.rs", "wasm/c.wasm"} {
		tree[name] = &fstest.MapFile{Data: []byte("edited")}
	}
	delete(tree, "c/src/old.rs")

	got, err := changedSinceStamp(tree, "wasm/c.sha256", "c", "wasm/c.wasm")
	want := []string{"c/Cargo.lock", "c/src/deep/new.rs", "c/src/lib.rs", "c/src/old.rs", "wasm/c.wasm"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("changed = %v, %v; want %v", got, err, want)
	}
}

// changedSinceStamp names the files that were edited, added or removed since the build script
// stamped them.
func changedSinceStamp(root fs.FS, stampFile string, paths ...string) ([]string, error) {
	stamp, err := fs.ReadFile(root, stampFile)
	if err != nil {
		return nil, err
	}
	stamped := map[string]string{}
	for line := range strings.Lines(string(stamp)) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		stamped[name] = hash
	}

	names, err := stampedFiles(root, paths)
	if err != nil {
		return nil, err
	}
	names = slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(stamped))))

	var changed []string
	for _, name := range slices.Compact(names) {
		content, err := fs.ReadFile(root, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if fmt.Sprintf("%x", sha256.Sum256(content)) != stamped[name] {
			changed = append(changed, name)
		}
	}
	return changed, nil
}

// stampedFiles lists the manifests, sources and built files under some paths. Tests are no part of the wasm.
func stampedFiles(root fs.FS, paths []string) (names []string, err error) {
	visit := func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "test" || entry.Name() == "target":
			return fs.SkipDir
		case path.Ext(name) == ".rs" || strings.HasPrefix(entry.Name(), "Cargo.") || strings.Contains(entry.Name(), ".wasm"):
			names = append(names, name)
		}
		return nil
	}
	for _, start := range paths {
		err = errors.Join(err, fs.WalkDir(root, start, visit))
	}
	return names, err
}
