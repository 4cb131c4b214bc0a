package world

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"sync"

	"golang.org/x/mod/sumdb/tlog"
)

// Source gives one of the log store's logs to Verify.
func (s *LogStore) Source(name string) Source {
	return storedSource{s, name}
}

type storedSource struct {
	logStore *LogStore
	name     string
}

func (s storedSource) Checkpoint(ctx context.Context) (Checkpoint, error) {
	return s.logStore.Checkpoint(ctx, s.name)
}

func (s storedSource) Page(ctx context.Context, from int64) (Page, error) {
	return s.logStore.Page(ctx, s.name, from, PageEvents)
}

// entry is an event that has had the checks which need no other event.
type entry struct {
	Event
	hash tlog.Hash
	flaw error
}

type checkedPage struct {
	entries []entry
	err     error
}

// readAhead fetches a checkpoint's events and checks their signatures, while the reader folds the page before.
func readAhead(ctx context.Context, source Source, checkpoint Checkpoint) <-chan checkedPage {
	pages := make(chan checkedPage, 1)
	go func() {
		defer close(pages)
		for from := int64(0); from < checkpoint.Size; {
			page, err := source.Page(ctx, from)
			if err == nil && len(page.Hashes) != len(page.Events) {
				err = errors.New("a page of the log does not have one hash for each event")
			}
			checked := checkedPage{err: err}
			if err == nil {
				count := min(int64(len(page.Events)), checkpoint.Size-from)
				checked.entries = checkEach(page.Events[:count], page.Hashes, checkpoint.Origin)
			}
			select {
			case pages <- checked:
			case <-ctx.Done():
				return
			}
			if len(checked.entries) == 0 {
				return
			}
			from += int64(len(checked.entries))
		}
	}()
	return pages
}

func checkEach(events []json.RawMessage, hashes []tlog.Hash, origin string) []entry {
	entries, workers := make([]entry, len(events)), runtime.GOMAXPROCS(0)
	var checking sync.WaitGroup
	for first := range workers {
		checking.Go(func() {
			for i := first; i < len(events); i += workers {
				entries[i] = check(events[i], hashes[i], origin)
			}
		})
	}
	checking.Wait()
	return entries
}

func check(event json.RawMessage, logged tlog.Hash, origin string) entry {
	e := entry{hash: tlog.RecordHash(event)}
	if json.Unmarshal(event, &e.Event) != nil {
		e.flaw = errors.New("it cannot be read as an event")
	} else if e.flaw = e.checkSignature(origin); e.flaw == nil && e.hash != logged {
		e.flaw = errors.New("it does not have the hash that was logged for it")
	}
	return e
}
