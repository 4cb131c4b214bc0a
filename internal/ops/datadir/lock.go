package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/gofrs/flock"

	"souk/internal/model/money"
)

const ownerFile = "owner.json"

// ErrLocked reports a folder that another process owns.
var ErrLocked = errors.New("the data folder is in use by another souk process")

// Owner tells other commands how to reach the process that holds the lock.
type Owner struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	// Lasting says that the owner is a server, not a command that ends by itself.
	Lasting bool `json:"lasting"`
	// Limits are the owner's, which a command that goes through it cannot tighten.
	Limits Limits `json:"limits"`
}

// Limits are the settings that a command must not silently lose when it runs through the folder's owner.
type Limits struct {
	Offline     bool         `json:"offline"`
	DailyCap    money.Amount `json:"dailyCap"`
	DailyFeeCap money.Amount `json:"dailyFeeCap"`
	LossCap     money.Amount `json:"lossCap"`
	TrialBudget money.Amount `json:"trialBudget"`
}

// Lock is ownership of a folder. The system frees it if the process dies.
type Lock struct {
	dir  Dir
	file *flock.Flock
}

// Lock takes the folder in order to write to it, or gives ErrLocked at once.
func (d Dir) Lock() (*Lock, error) {
	lock := &Lock{dir: d, file: flock.New(d.File(LockFile))}
	taken, err := lock.file.TryLock()
	if err == nil && !taken {
		return nil, ErrLocked
	}
	if err == nil {
		err = d.TryWrite(0)
	}
	if err == nil {
		err = lock.Withdraw() // The owner file of a killed process names a port that another program may have by now.
	}
	if isReadOnly(err) {
		err = fmt.Errorf("the data folder %s is read-only for this user, and this command must write to it; "+
			"souk backup can read it, and souk restore then makes a copy to work on", d.Path)
	} else if err != nil {
		err = fmt.Errorf("cannot use the data folder %s: %w", d.Path, err)
	}
	if err != nil {
		return nil, errors.Join(err, lock.file.Unlock())
	}
	return lock, nil
}

// LockForReading keeps writers out of a folder, which may be read-only. It gives ErrLocked at once if there is one.
func (d Dir) LockForReading() (unlock func() error, err error) {
	file := flock.New(d.File(LockFile))
	taken, err := file.TryRLock()
	if err == nil && !taken {
		return nil, ErrLocked
	}
	if _, statErr := os.Stat(file.Path()); isReadOnly(err) && errors.Is(statErr, fs.ErrNotExist) {
		err = nil // A writer would have made the file.
	}
	return file.Unlock, err
}

func isReadOnly(err error) bool {
	return errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)
}

// Publish lets other commands on this folder become the owner's clients.
func (l *Lock) Publish(owner Owner) error {
	return l.dir.writeJSON(ownerFile, owner)
}

// Withdraw undoes Publish.
func (l *Lock) Withdraw() error {
	if err := os.Remove(l.dir.File(ownerFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Close gives the folder up.
func (l *Lock) Close() error {
	return errors.Join(l.Withdraw(), l.file.Unlock())
}

// Owner reads what the holder of the lock has published, if anything.
func (d Dir) Owner() (owner Owner, published bool, err error) {
	err = d.readJSON(ownerFile, &owner)
	return owner, err == nil && owner.URL != "", err
}
