package api

import "github.com/gin-gonic/gin"

func (s *Server) mcpRoutes(*gin.Engine) {}
