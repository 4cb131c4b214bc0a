package world

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/strkey"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// tree is the right edge of a log's Merkle tree (RFC 6962), which is enough to extend it and to give its root.
type tree struct {
	Size int64 `json:"size"`
	// Peaks are the roots of the complete subtrees, largest first.
	Peaks []tlog.Hash `json:"peaks"`
}

func (t *tree) add(hash tlog.Hash) {
	for size := t.Size; size%2 == 1; size /= 2 {
		last := len(t.Peaks) - 1
		hash, t.Peaks = tlog.NodeHash(t.Peaks[last], hash), t.Peaks[:last]
	}
	t.Size, t.Peaks = t.Size+1, append(t.Peaks, hash)
}

func (t *tree) root() tlog.Hash {
	root := t.Peaks[len(t.Peaks)-1]
	for _, peak := range slices.Backward(t.Peaks[:len(t.Peaks)-1]) {
		root = tlog.NodeHash(peak, root)
	}
	return root
}

// Checkpoint is the keeper's word for what the log and the state were.
type Checkpoint struct {
	Origin string    `json:"origin"`
	Keeper string    `json:"keeper"`
	Size   int64     `json:"size"`
	Root   tlog.Hash `json:"root"`
	State  tlog.Hash `json:"state"`
	// Note is all of that as a signed note.
	Note string `json:"note"`
}

func (f *fold) checkpoint(keeper *keypair.Full) (Checkpoint, error) {
	c := Checkpoint{Origin: f.Origin, Keeper: f.Keeper, Size: f.Tree.Size, Root: f.Tree.root()}
	verifier, err := noteVerifier(c)
	if err != nil {
		return c, err
	}
	if c.State, err = Digest(f.State); err != nil {
		return c, err
	}
	text := fmt.Sprintf("%s\n%d\n%s\nstate %s\n", c.Origin, c.Size, c.Root, c.State)
	signed, err := note.Sign(&note.Note{Text: text}, noteSigner{verifier, keeper})
	c.Note = string(signed)
	return c, err
}

// ParseCheckpoint reads a signed note, and checks that it was signed by the keeper that it names.
func ParseCheckpoint(signed string) (Checkpoint, error) {
	lines := strings.SplitN(signed, "\n", 5)
	name := strings.Split(lines[0], "/")
	if len(lines) < 5 || len(name) != 3 || !worldName.MatchString(name[2]) || lines[0] != origin(name[1], name[2]) {
		return Checkpoint{}, errors.New("this is not a world's checkpoint")
	}
	c := Checkpoint{Origin: lines[0], Keeper: name[1], Note: signed}
	verifier, err := noteVerifier(c)
	if err == nil {
		_, err = note.Open([]byte(signed), note.VerifierList(verifier))
	}
	if err != nil {
		return Checkpoint{}, errors.New("the checkpoint is not signed by its keeper")
	}
	var badSize, badRoot, badState error
	c.Size, badSize = strconv.ParseInt(lines[1], 10, 64)
	c.Root, badRoot = tlog.ParseHash(lines[2])
	c.State, badState = tlog.ParseHash(strings.TrimPrefix(lines[3], "state "))
	if errors.Join(badSize, badRoot, badState) != nil || c.Size < 1 {
		return Checkpoint{}, errors.New("the checkpoint's size or hashes cannot be read")
	}
	return c, nil
}

func noteVerifier(c Checkpoint) (note.Verifier, error) {
	public, err := strkey.Decode(strkey.VersionByteAccountID, c.Keeper)
	if err != nil {
		return nil, err
	}
	key, err := note.NewEd25519VerifierKey(c.Origin, public)
	if err != nil {
		return nil, err
	}
	return note.NewVerifier(key)
}

type noteSigner struct {
	note.Verifier
	key *keypair.Full
}

func (s noteSigner) Sign(message []byte) ([]byte, error) {
	return s.key.Sign(message)
}
