package dashboard

func (s *site) cityRoutes() []Route {
	return nil
}
