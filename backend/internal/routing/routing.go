// Package routing mounts plain http.Handlers on gin, so that the games and the dashboard need not import it.
package routing

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
)

// Table maps patterns to their handlers. A pattern is written as for http.ServeMux: an optional method, and a path that
// may have {name} for a segment, and may end in {name...}, a slash or {$}.
type Table map[string]http.Handler

var (
	segment = regexp.MustCompile(`\{(\w+)\}`)
	rest    = regexp.MustCompile(`\{(\w+)\.\.\.\}$`)
)

// anyMethod leaves out OPTIONS for /api/, where one route answers every CORS preflight.
func anyMethod(path string) []string {
	methods := []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	if strings.HasPrefix(path, "/api/") {
		return methods
	}
	return append(methods, http.MethodOptions)
}

// Mount adds a route for a pattern. The handlers can read its wildcards with Request.PathValue.
func Mount(router gin.IRoutes, pattern string, handlers ...gin.HandlerFunc) {
	method, path, hasMethod := strings.Cut(pattern, " ")
	methods := []string{method}
	switch {
	case !hasMethod:
		path, methods = pattern, anyMethod(pattern)
	case method == http.MethodGet:
		methods = append(methods, http.MethodHead)
	}
	if strings.HasSuffix(path, "/") {
		path += "{rest...}"
	}
	router.Match(methods, Path(strings.TrimSuffix(path, "{$}")), slices.Concat([]gin.HandlerFunc{setPathValues}, handlers)...)
}

// Path rewrites a path's wildcards as gin writes them.
func Path(path string) string {
	return segment.ReplaceAllString(rest.ReplaceAllString(path, "*$1"), ":$1")
}

func setPathValues(c *gin.Context) {
	for _, param := range c.Params {
		c.Request.SetPathValue(param.Key, strings.TrimPrefix(param.Value, "/"))
	}
}
