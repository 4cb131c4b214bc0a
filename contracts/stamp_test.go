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
	for crate, built := range map[string]string{"registry": "registry.wasm", "host": "host.wasm.gz"} {
		t.Run(crate, func(t *testing.T) {
			changed, err := changedSinceStamp(os.DirFS(".."), "contracts/"+crate, "contracts/wasm/"+built)
			if err != nil {
				t.Fatal(err)
			}
			if len(changed) > 0 {
				t.Errorf("%s is stale: %s changed since it was built; run contracts/build %s",
					built, strings.Join(changed, ", "), crate)
			}
		})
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

	got, err := changedSinceStamp(tree, "c", "wasm/c.wasm")
	want := []string{"c/Cargo.lock", "c/src/deep/new.rs", "c/src/lib.rs", "c/src/old.rs", "wasm/c.wasm"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("changed = %v, %v; want %v", got, err, want)
	}
}

// changedSinceStamp names the files that were edited, added or removed since the build script
// stamped a crate.
func changedSinceStamp(root fs.FS, crate, built string) ([]string, error) {
	stamp, err := fs.ReadFile(root, path.Join(path.Dir(built), path.Base(crate)+".sha256"))
	if err != nil {
		return nil, err
	}
	stamped := map[string]string{}
	for line := range strings.Lines(string(stamp)) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		stamped[name] = hash
	}

	names, err := rustSources(root, crate)
	if err != nil {
		return nil, err
	}
	names = append(names, crate+"/Cargo.toml", crate+"/Cargo.lock", built)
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

// rustSources lists a crate's source files. Its tests are left out: they are no part of the wasm.
func rustSources(root fs.FS, crate string) ([]string, error) {
	var names []string
	err := fs.WalkDir(root, crate+"/src", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "test":
			return fs.SkipDir
		case path.Ext(name) == ".rs":
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
