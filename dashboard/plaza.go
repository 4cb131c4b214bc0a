package dashboard

import "net/http"

func (s *site) plazaRoutes() []Route {
	return []Route{{http.MethodGet, "/plaza", s.serve("plaza", plaza)}}
}

// plaza is an empty frame: the characters and their chats are in the browser, and the map comes from the game.
func plaza(*http.Request) (page, error) {
	return page{Template: "plaza", Title: "Plaza"}, nil
}
