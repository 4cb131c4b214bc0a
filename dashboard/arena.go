package dashboard

func (s *site) arenaRoutes() []Route {
	return nil
}
