package cityapi

import (
	"errors"
	"net/http"

	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/model/wire"
	"souk/internal/ops/datadir"
)

// These routes need no token, since all that they give follows from the public log.

type cityOverview struct {
	CitySpeed int `json:"citySpeed"`
	city.PublicView
}

func (a *api) public(r *http.Request) (cityOverview, error) {
	seen := cityOverview{CitySpeed: a.City.Speed()}
	if err := a.limits.reads.Admit(r); err != nil {
		return seen, err
	}
	a.City.Wake()
	a.City.World.View(func(s *city.State) { seen.PublicView = s.Public() })
	return seen, nil
}

// character finds one by its address, id or name, in that order, so that a name cannot stand in for either.
func (a *api) character(r *http.Request) (cityhost.Sight, error) {
	if err := a.limits.reads.Admit(r); err != nil {
		return cityhost.Sight{}, err
	}
	wanted, id := r.PathValue("who"), ""
	a.City.World.View(func(s *city.State) {
		for _, find := range []func(string) (city.Identity, bool){s.AgentByAddress, s.AgentByID, s.AgentByName} {
			if who, known := find(wanted); known {
				id = who.ID
				return
			}
		}
	})
	if id == "" {
		return cityhost.Sight{}, wire.Errorf(http.StatusNotFound, "the city has no character %.60q", wanted)
	}
	return a.look(id), nil
}

// buyer is the character that receives what this node's manager buys.
func (a *api) buyer(r *http.Request) (cityhost.Sight, error) {
	if err := a.limits.reads.Admit(r); err != nil {
		return cityhost.Sight{}, err
	}
	address, err := a.Buyer()
	if err != nil && !errors.Is(err, datadir.ErrNoKey) {
		return cityhost.Sight{}, err
	}
	who, known := a.identify(address)
	if !known {
		return cityhost.Sight{}, wire.Errorf(http.StatusNotFound, "the manager has bought nothing from the city yet, so it has no character")
	}
	return a.look(who.ID), nil
}

func (a *api) look(agentID string) cityhost.Sight {
	a.City.Wake()
	sight := cityhost.Sight{AgentID: agentID, CitySpeed: a.City.Speed()}
	a.City.World.View(func(s *city.State) { sight.View = s.View(agentID) })
	return sight
}
