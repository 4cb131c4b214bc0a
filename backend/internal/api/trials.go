package api

import (
	"github.com/danielgtaylor/huma/v2"
)

type trialParts struct{}

func (s *Server) trialRoutes(api huma.API) {}
