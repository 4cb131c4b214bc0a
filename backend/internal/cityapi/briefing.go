package cityapi

import (
	_ "embed"
	"net/http"
	"text/template"

	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
)

const briefingPath = "/city/briefing.md"

//go:embed briefing.md
var briefingText string

var briefingPage = template.Must(template.New("briefing").Parse(briefingText))

type briefingFacts struct {
	Speed, Day, AbsenceDays          int
	Silence                          int64
	Batch, BodyKiB, PerSecond, Burst int
	Format                           int
	Cash, Remembered                 int
	Origin, Examples                 string
	Catalog                          city.Catalog
}

func (a *api) briefing(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/markdown; charset=utf-8")
	_ = briefingPage.Execute(w, briefingFacts{ // A test runs the template, so this is a caller who has hung up.
		Speed: a.City.Speed(), Day: city.DaySeconds, AbsenceDays: city.AbsenceDays, Silence: a.City.Silence(),
		Cash: city.StartingCash, Remembered: city.RejectionSeconds,
		Batch: maxBatch, BodyKiB: maxBodyBytes >> 10, PerSecond: requestsPerSecond, Burst: requestBurst,
		Format: world.Format, Origin: a.City.World.Origin(), Examples: cityhost.Examples, Catalog: city.Content(),
	})
}
