package datadir

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/stellar/go-stellar-sdk/keypair"
)

// The node's own keys.
const (
	// ManagerKey pays for queries and records their results.
	ManagerKey = "manager"
	// AdminKey deploys the registry and names its recorders.
	AdminKey = "admin"
	// FacilitatorKey pays the network's fees for payments and voids.
	FacilitatorKey = "facilitator"
	// WorldKey keeps the worlds' logs. The keys that the node holds for players are derived from it.
	WorldKey = "world"
	// BridgeKey owns the listings of the city's sellers.
	BridgeKey = "bridge"
)

const (
	keySuffix       = ".key"
	addressesFolder = "addresses"
)

// ErrNoKey reports a key that the folder does not have.
var ErrNoKey = errors.New("no such key")

var keyName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`)

// AgentKey names the key that owns an agent's listing.
func AgentKey(agentID string) string {
	return "agent-" + agentID
}

// TaggedID is the id of a built-in worker on a registry where another party has its usual one. Only the holder of its
// key can work the tag out, so no one can register the id first.
func TaggedID(usualID string, key *keypair.Full) string {
	tag := hmac.New(sha256.New, []byte(key.Seed()))
	fmt.Fprintf(tag, "souk worker id\n%s", usualID)
	return fmt.Sprintf("%s_%x", usualID, tag.Sum(nil)[:4])
}

// KeyOfAgent reads the key that the folder has for an agent's id. A built-in worker's is named by its usual id.
func (d Dir) KeyOfAgent(id string) (*keypair.Full, error) {
	key, err := d.Key(AgentKey(id))
	if at := strings.LastIndex(id, "_"); at > 0 && errors.Is(err, ErrNoKey) {
		if key, err := d.Key(AgentKey(id[:at])); err == nil && TaggedID(id[:at], key) == id {
			return key, nil
		}
	}
	return key, err
}

// Key reads a secret key: from the variable SOUK_SECRET_<NAME> if that is set, and else from its file. Once a key has
// been used, a missing or different one is an error, since the money and the open payments belong to the first.
func (d Dir) Key(name string) (*keypair.Full, error) {
	key, err := d.readKey(name)
	if err != nil && !errors.Is(err, ErrNoKey) {
		return nil, err
	}
	noted, noteErr := os.ReadFile(d.addressPath(name))
	if errors.Is(noteErr, fs.ErrNotExist) {
		return key, err
	} else if noteErr != nil {
		return nil, noteErr
	}
	if err != nil { // Another command may have made both since we looked.
		key, err = d.readKey(name)
	}
	if address := strings.TrimSpace(string(noted)); err != nil || key.Address() != address {
		return nil, fmt.Errorf("this data folder's %s key is %s, and its secret is not in %s or %s; to give that account up, delete %s",
			name, address, secretVariable(name), d.keyPath(name), d.addressPath(name))
	}
	return key, nil
}

func secretVariable(name string) string {
	return "SOUK_SECRET_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

func (d Dir) readKey(name string) (*keypair.Full, error) {
	if !keyName.MatchString(name) {
		// The name is not repeated, in case it is a secret key given in the wrong place.
		return nil, errors.New("a key's name has up to 64 lowercase letters, digits, hyphens and underscores, and starts with a letter")
	}
	variable := secretVariable(name)
	if seed := os.Getenv(variable); seed != "" {
		return parseKey(seed, variable)
	}
	path := d.keyPath(name)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w in %s: %s", ErrNoKey, d.Path, name)
	} else if err != nil {
		return nil, err
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("other users can read or change the secret key %s; run: chmod 600 %[1]s", path)
	}
	seed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseKey(string(seed), path)
}

func parseKey(seed, source string) (*keypair.Full, error) {
	key, err := keypair.ParseFull(strings.TrimSpace(seed))
	if err != nil {
		return nil, fmt.Errorf("%s does not hold a Stellar secret key (S…)", source)
	}
	return key, nil
}

// EnsureKey reads a key, making it first if there is none. It never replaces one.
func (d Dir) EnsureKey(name string) (*keypair.Full, error) {
	key, err := d.Key(name)
	if errors.Is(err, ErrNoKey) {
		if key, err = keypair.Random(); err == nil {
			err = placeOnce(d.keyPath(name), key.Seed())
		}
		if err == nil {
			key, err = d.Key(name) // Another command's, if that came first.
		}
	}
	if err != nil {
		return nil, err
	}
	return key, placeOnce(d.addressPath(name), key.Address())
}

// AdoptKey stores a key that was made elsewhere, unless the folder has one of that name. It gives the one that counts.
func (d Dir) AdoptKey(name string, key *keypair.Full) (*keypair.Full, error) {
	if _, err := d.Key(name); errors.Is(err, ErrNoKey) {
		if err := placeOnce(d.keyPath(name), key.Seed()); err != nil {
			return nil, err
		}
	}
	return d.EnsureKey(name)
}

// placeOnce writes a line to a file, unless the file exists.
func placeOnce(path, line string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := place(path, []byte(line+"\n"), os.Link); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// KeyNames lists the keys that are files.
func (d Dir) KeyNames() ([]string, error) {
	entries, err := os.ReadDir(d.File("keys"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), keySuffix); ok && keyName.MatchString(name) {
			names = append(names, name)
		}
	}
	return names, err
}

func (d Dir) keyPath(name string) string {
	return filepath.Join(d.Path, "keys", name+keySuffix)
}

func (d Dir) addressPath(name string) string {
	return filepath.Join(d.Path, addressesFolder, name)
}
