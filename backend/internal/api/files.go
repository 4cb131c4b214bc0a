package api

import (
	"context"
	"io"
	"mime"
	"net/http"
	"regexp"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"souk/internal/model/session"
	"souk/internal/platform/quota"
)

// maxDownloads bounds the memory that slow readers hold, at a chunk each.
const maxDownloads = 128

// passive matches the media types that no browser runs or loads as code. Any other is sent as plain bytes.
var passive = regexp.MustCompile(`^(image/(png|jpeg|gif|webp|avif|tiff|bmp)|(audio|video)/[\w.-]+|text/(plain|csv|markdown)|application/(pdf|zip|gzip|vnd\.[\w.-]+))$`)

func (s *MarketRoutes) fileRoutes() {
	s.identified.GET("/api/sessions/:sessionId/files/:sha256", s.within(quota.New("downloads", maxDownloads, maxDownloads/4)), s.download)
	text := &huma.Schema{Type: huma.TypeString}
	s.publicAPI.OpenAPI().AddOperation(&huma.Operation{
		OperationID: "file", Method: http.MethodGet, Path: "/api/sessions/{sessionId}/files/{sha256}", Security: needsKey,
		Summary: "Download a file that a worker returned in one of your sessions; 410 once it is deleted",
		Parameters: []*huma.Param{
			{Name: "sessionId", In: "path", Required: true, Schema: text}, {Name: "sha256", In: "path", Required: true, Schema: text},
		},
		Responses: map[string]*huma.Response{"200": {
			Description: "The file, as an attachment",
			Content:     map[string]*huma.MediaType{"*/*": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}},
		}},
	})
	route(s.Router, spender, huma.Operation{
		OperationID: "deleteSession", Method: http.MethodDelete, Path: "/api/sessions/{sessionId}",
		Summary: "Delete the query, documents and results of one of your sessions; its payments and its receipt stay",
	}, s.deleteSession)
}

func (s *MarketRoutes) openFile(ctx context.Context, id, hash string) (session.File, *io.SectionReader, error) {
	found, err := s.readSession(ctx, id)
	if err != nil {
		return session.File{}, nil, err
	}
	return s.Manager.File(ctx, found, hash)
}

// download sends a stranger's file from the dashboard's own origin, so nothing in it may run or be shown there.
func (s *MarketRoutes) download(c *gin.Context) {
	file, content, err := s.openFile(c.Request.Context(), c.Param("sessionId"), c.Param("sha256"))
	if err != nil {
		s.abort(c, err)
		return
	}
	if !passive.MatchString(file.MediaType) {
		file.MediaType = "application/octet-stream"
	}
	c.Header("Content-Type", file.MediaType)
	c.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	c.Header("Content-Security-Policy", "sandbox; default-src 'none'")
	c.Header("Cross-Origin-Resource-Policy", "same-origin")
	c.Header("ETag", `"`+file.SHA256+`"`)
	http.ServeContent(c.Writer, c.Request, "", time.Time{}, content)
}

func (s *MarketRoutes) deleteSession(ctx context.Context, in *sessionInput) (session.Session, error) {
	if _, err := s.readSession(ctx, in.ID); err != nil {
		return session.Session{}, err
	}
	if err := s.Manager.Delete(ctx, in.ID); err != nil {
		return session.Session{}, err
	}
	return s.readSession(ctx, in.ID)
}

func (n inProcessAPI) File(ctx context.Context, id, hash string) ([]byte, error) {
	_, content, err := n.s.openFile(ctx, id, hash)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(content)
}
