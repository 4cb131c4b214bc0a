package dashboard

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"souk/internal/games/arenahost"
	"souk/internal/model/wire"
)

const (
	arenaRowsPerPage = 30
	// maxArenaPage bounds how many rows a visitor can make the database skip.
	maxArenaPage  = 10_000
	latestMatches = 8
	// replayPace is a little longer than the time between a moving page's fetches, so that no turn is skipped.
	replayPace = 1500 * time.Millisecond
)

type arenaPage func(*http.Request, *arenahost.Host) (page, error)

func (s *site) serveArena(build arenaPage) http.HandlerFunc {
	return s.serve("arena", func(r *http.Request) (page, error) {
		if host := s.Arenas(); host != nil {
			return build(r, host)
		}
		return page{"arena-elsewhere", "Arenas", nil}, nil
	})
}

type arenasView struct {
	Live     []courtView
	Finished []arenahost.Match
}

func liveArenas(r *http.Request, host *arenahost.Host) (_ page, err error) {
	var view arenasView
	for _, live := range host.Live() {
		view.Live = append(view.Live, drawCourt(live.Name, live.Board))
	}
	view.Finished, err = host.Finished(r.Context(), 0, latestMatches)
	return page{"arenas", "Arenas", view}, err
}

// arenaList is one page of a list.
type arenaList[T any] struct {
	Rows  []T
	Pager pager
	// Kind is for a list of words.
	Kind string
}

func readArenaList[T any](r *http.Request, read func(ctx context.Context, skip, limit int) ([]T, error)) (list arenaList[T], err error) {
	number, _ := strconv.Atoi(r.FormValue("page"))
	if number = min(max(number, 1), maxArenaPage); number > 1 {
		list.Pager.Previous = withParameter(r, "page", strconv.Itoa(number-1))
	}
	list.Rows, err = read(r.Context(), (number-1)*arenaRowsPerPage, arenaRowsPerPage+1)
	if len(list.Rows) > arenaRowsPerPage {
		list.Rows, list.Pager.Next = list.Rows[:arenaRowsPerPage], withParameter(r, "page", strconv.Itoa(number+1))
	}
	return list, err
}

func arenaReplays(r *http.Request, host *arenahost.Host) (page, error) {
	list, err := readArenaList(r, host.Finished)
	return page{"arena-replays", "Replays", list}, err
}

func arenaStandings(r *http.Request, host *arenahost.Host) (page, error) {
	list, err := readArenaList(r, host.Standings)
	return page{"arena-standings", "Standings", list}, err
}

func arenaWords(kind, title string) arenaPage {
	return func(r *http.Request, host *arenahost.Host) (page, error) {
		list, err := readArenaList(r, func(ctx context.Context, skip, limit int) ([]arenahost.Words, error) {
			return host.LatestWords(ctx, kind, skip, limit)
		})
		list.Kind = kind
		return page{"arena-words", title, list}, err
	}
}

type matchView struct {
	Court  courtView
	Moving bool
	// Shown is the last turn that the board includes.
	Shown   int
	Seconds int

	// The rest is a replay's.
	Turns                    []int
	Previous, Next, LastTurn int
	Winner                   string
	Words                    []arenahost.Words
}

// arenaMatch is live until the match ends, and then its replay.
func arenaMatch(r *http.Request, host *arenahost.Host) (page, error) {
	name := r.PathValue("name")
	if live, ok := host.Watch(name); ok {
		view := matchView{Court: drawCourt(name, live.Board), Moving: true, Shown: live.Board.Turn - 1, Seconds: int(math.Ceil(live.SecondsRemaining))}
		return page{"arena-match", name, view}, nil
	}
	boards, err := host.Replay(r.Context(), name)
	if errors.Is(err, arenahost.ErrNotFound) {
		return page{}, wire.Errorf(http.StatusNotFound, "no match is named %.40q", name)
	} else if err != nil {
		return page{}, err
	}
	last := len(boards) - 1
	view := matchView{Shown: last, LastTurn: last, Winner: boards[last].Winner}
	if turn := r.FormValue("turn"); turn != "" {
		if view.Shown, err = strconv.Atoi(turn); err != nil || view.Shown < 0 || view.Shown > last {
			return page{}, wire.Errorf(http.StatusBadRequest, "this match has turns from 0 to %d", last)
		}
	}
	if since, err := strconv.ParseInt(r.FormValue("since"), 10, 64); err == nil {
		view.Shown += int(min(max(time.Since(time.UnixMilli(since))/replayPace, 0), time.Duration(last-view.Shown)))
		view.Moving = view.Shown < last
	}
	view.Court, view.Previous, view.Next = drawCourt(name, boards[view.Shown]), max(view.Shown-1, 0), min(view.Shown+1, last)
	for turn := range boards {
		view.Turns = append(view.Turns, turn)
	}
	view.Words, err = host.WordsOf(r.Context(), name)
	return page{"arena-match", name, view}, err
}

// startingReplay puts the time into the address of a replay that is to play, which is all the state that it needs.
func startingReplay(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if !query.Has("play") {
			next(w, r)
			return
		}
		query.Del("play")
		query.Set("since", strconv.FormatInt(time.Now().UnixMilli(), 10))
		w.Header().Set("Location", "?"+query.Encode())
		w.WriteHeader(http.StatusSeeOther)
	}
}
