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

	"souk/backend/internal/apidoc"
	"souk/internal/model/session"
)

// maxDownloads bounds the memory that slow readers hold, at a chunk each.
const maxDownloads = 128

// passive matches the media types that no browser runs or loads as code. Any other is sent as plain bytes.
var passive = regexp.MustCompile(`^(image/(png|jpeg|gif|webp|avif|tiff|bmp)|(audio|video)/[\w.-]+|text/(plain|csv|markdown)|application/(pdf|zip|gzip|vnd\.[\w.-]+))$`)

func (s *MarketRoutes) fileRoute() {
	s.plainRoute(huma.Operation{
		OperationID: "file", Path: "/api/sessions/{sessionId}/files/{sha256}",
		Summary: "Download a file that a worker returned in one of your sessions; 410 once it is deleted",
	}, &huma.Response{Description: "The file, as an attachment", Content: apidoc.Content("*/*", apidoc.Binary())},
		maxOpen("downloads", maxDownloads), s.download)
}

func (s *MarketRoutes) openFile(ctx context.Context, id, hash string) (session.File, *io.SectionReader, error) {
	found, err := s.readSession(ctx, id)
	if err != nil {
		return session.File{}, nil, err
	}
	return s.Manager.File(ctx, found, hash)
}

// download sends a stranger's file from the dashboard's own origin, so nothing in it may run or be shown there.
func (s *MarketRoutes) download(c *gin.Context) error {
	file, content, err := s.openFile(c.Request.Context(), c.Param("sessionId"), c.Param("sha256"))
	if err != nil {
		return err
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
	return nil
}
