package receipt

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gowebpki/jcs"
	"github.com/stellar/go-stellar-sdk/keypair"
)

// MaxBytes is above the receipt of the longest plan, and that of the longest table.
const MaxBytes = 128 << 20

// signingPrefix keeps a receipt's signature from serving as anything else. Stellar's transactions and authorizations
// are signed as a bare 32-byte hash, and this message is always longer.
const signingPrefix = "souk-receipt/1: an account of one query\n"

// errAltered reports a receipt that is not as its signer made it.
var errAltered = errors.New("the receipt is not as it was signed")

// Sign gives the receipt's file.
func (r Receipt) Sign(key *keypair.Full) (json.RawMessage, error) {
	r.Signer = key.Address()
	message, err := r.message()
	if err != nil {
		return nil, err
	}
	signature, err := key.Sign(message)
	if err != nil {
		return nil, err
	}
	r.Signature = hex.EncodeToString(signature)
	return json.Marshal(r)
}

func (r Receipt) message() ([]byte, error) {
	r.Signature = ""
	content, err := r.canonical()
	return append([]byte(signingPrefix), content...), err
}

func (r Receipt) canonical() ([]byte, error) {
	encoded, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	return jcs.Transform(encoded)
}

// Open reads a file, and gives its receipt only if all of it is as its signer made it. Who that is, is for the caller
// to judge.
func Open(file []byte) (Receipt, error) {
	content, err := jcs.Transform(file) // It refuses duplicate keys and trailing data.
	if err != nil {
		return Receipt{}, fmt.Errorf("this is not one JSON value, as a receipt is: %w", err)
	}
	if err := checkFormat(content); err != nil {
		return Receipt{}, err
	}
	var r Receipt
	decoder := json.NewDecoder(bytes.NewReader(file))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return Receipt{}, fmt.Errorf("%w: %w", errAltered, err)
	}
	// The decoder forgives a name in capitals, a null and a padded amount, all of which the signature would then miss.
	if understood, err := r.canonical(); err != nil || !bytes.Equal(understood, content) || r.Version != r.neededVersion() {
		return Receipt{}, fmt.Errorf("%w: a field is missing, added or spelt otherwise", errAltered)
	}
	return r, r.checkSignature()
}

func checkFormat(content []byte) error {
	var head struct {
		Format  string
		Version int
	}
	if json.Unmarshal(content, &head) != nil || head.Format != formatName {
		return errors.New("this is not a receipt; make one with: souk receipt SESSION")
	}
	if head.Version < firstVersion || head.Version > secondVersion {
		return fmt.Errorf("the receipt has format %d, and this souk reads formats %d to %d", head.Version, firstVersion, secondVersion)
	}
	return nil
}

func (r Receipt) checkSignature() error {
	signer, err := keypair.ParseAddress(r.Signer)
	if err != nil {
		return fmt.Errorf("%w: its signer is not a Stellar account", errAltered)
	}
	message, err := r.message()
	if err != nil {
		return err
	}
	signature, _ := hex.DecodeString(r.Signature)
	if hex.EncodeToString(signature) != r.Signature || signer.Verify(message, signature) != nil {
		return fmt.Errorf("%w: its signature does not match its content", errAltered)
	}
	return nil
}
