// Package routingtest serves a table of routes in a test.
package routingtest

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"souk/backend/internal/routing"
)

func init() {
	gin.SetMode(gin.ReleaseMode)
}

// Handler mounts the routes as a node does.
func Handler(routes routing.Table) http.Handler {
	router := gin.New()
	for pattern, handler := range routes {
		routing.Mount(router, pattern, gin.WrapH(handler))
	}
	return router
}
