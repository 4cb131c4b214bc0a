package api

import (
	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
)

func (s *Server) dashboardRoutes(api huma.API, group *gin.RouterGroup) {}
