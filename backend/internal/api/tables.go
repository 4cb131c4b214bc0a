package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"souk/backend/internal/apidoc"
	"souk/internal/model/session"
	"souk/internal/platform/table"
)

type tableInput struct {
	ID    string `path:"sessionId"`
	Skip  int    `query:"skip" minimum:"0" doc:"How many rows to pass over"`
	Limit int    `query:"limit" minimum:"0" maximum:"1000" doc:"100 unless given"`
}

func (s *MarketRoutes) tableRoutes() {
	route(s.Router, anyone, huma.Operation{
		OperationID: "table", Method: http.MethodGet, Path: "/api/table/{sessionId}", Security: needsKey,
		Summary: "Read a page of the table of one of your sessions, with its new columns",
	}, func(ctx context.Context, in *tableInput) (session.TablePage, error) {
		return s.tablePage(ctx, in.ID, in.Skip, in.Limit)
	})
	s.plainRoute(huma.Operation{
		OperationID: "table-csv", Path: "/api/table/{sessionId}/csv", Summary: "Download that whole table as CSV, in which no cell is a formula",
	}, &huma.Response{Description: "OK", Content: apidoc.Content("text/csv", apidoc.Text())},
		maxOpen("tables being downloaded", maxDownloads), s.tableAsCSV)
}

func (s *MarketRoutes) tablePage(ctx context.Context, id string, skip, limit int) (session.TablePage, error) {
	if _, err := s.readSession(ctx, id); err != nil {
		return session.TablePage{}, err
	}
	return s.Manager.TablePage(ctx, id, max(skip, 0), min(cmp.Or(limit, session.DefaultPageRows), session.MaxPageRows))
}

func (s *MarketRoutes) tableAsCSV(c *gin.Context) error {
	ctx := c.Request.Context()
	found, err := s.readSession(ctx, c.Param("sessionId"))
	if err != nil {
		return err
	} else if found.Table == nil {
		return session.ErrNoTable
	}
	c.Header("Content-Type", "text/csv; charset=utf-8")
	c.Header("Content-Disposition", `attachment; filename="souk-`+found.ID+`.csv"`)
	out := table.NewWriter(c.Writer)
	if err = s.Manager.EachTableRow(ctx, found.ID, out.Write); err == nil {
		err = out.Flush()
	}
	if err != nil && c.Writer.Written() {
		panic(http.ErrAbortHandler) // So that half a table does not pass for a whole one.
	}
	return err
}
