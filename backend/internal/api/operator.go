package api

import (
	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
)

func (s *Server) operatorRoutes(api huma.API, router *gin.Engine) {}
