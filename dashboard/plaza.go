package dashboard

func (s *site) plazaRoutes() []Route {
	return nil
}
