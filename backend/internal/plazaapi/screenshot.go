package plazaapi

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"souk/backend/internal/plazaapi/picture"
	"souk/internal/games/plaza"
)

const (
	tickHeader = "X-Game-Tick"
	// screenshotLife also bounds the work that callers with no password can cause.
	screenshotLife = time.Second
)

// screenshotCache keeps the last screenshot. Callers who find it stale wait for one new one.
type screenshotCache struct {
	sync.Mutex
	taken time.Time
	tick  int64
	png   []byte
}

func (g *Game) screenshot(w http.ResponseWriter, _ *http.Request) error {
	png, tick, err := g.cachedScreenshot(time.Now())
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "image/png")
	w.Header().Set("Content-Length", strconv.Itoa(len(png)))
	w.Header().Set(tickHeader, strconv.FormatInt(tick, 10))
	_, _ = w.Write(png) // Fails only if the caller has gone.
	return nil
}

func (g *Game) cachedScreenshot(now time.Time) (png []byte, tick int64, err error) {
	g.screenshotCache.Lock()
	defer g.screenshotCache.Unlock()
	if now.Sub(g.screenshotCache.taken) >= screenshotLife {
		var scene picture.Scene
		current, latest := g.round.Load(), g.tick.Load()
		current.View(func(s *plaza.State) {
			scene = picture.Compose(s, now)
			scene.Round, scene.Tick = current.Name(), max(latest, s.Clock.Number)
		})
		if png, err = scene.PNG(); err != nil {
			return nil, 0, err
		}
		g.screenshotCache.taken, g.screenshotCache.tick, g.screenshotCache.png = now, scene.Tick, png
	}
	return g.screenshotCache.png, g.screenshotCache.tick, nil
}
