package mcpmarket

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/model/session"
)

const (
	filePrefix = "souk://files/"
	// maxLinks bounds what a model reads of a table whose rows each gave a file.
	maxLinks = 100
)

// fileLinks point to a session's files, which a client reads as resources.
func fileLinks(s session.Session) (links []mcp.Content) {
	if !s.DeletedAt.IsZero() {
		return nil
	}
	files := s.Files()
	for _, file := range files[:min(len(files), maxLinks)] {
		links = append(links, &mcp.ResourceLink{
			URI: filePrefix + s.ID + "/" + file.SHA256, Name: file.Name, MIMEType: file.MediaType, Size: new(int64(file.Bytes)),
		})
	}
	return links
}

func (s *Server) addFiles() {
	s.MCP.AddResourceTemplate(&mcp.ResourceTemplate{
		Name: "file", URITemplate: filePrefix + "{sessionId}/{sha256}", Description: "A file that a worker returned in one of your sessions",
	}, s.readFile)
}

func (s *Server) readFile(ctx context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	id, hash, _ := strings.Cut(strings.TrimPrefix(request.Params.URI, filePrefix), "/")
	content := &mcp.ResourceContents{URI: request.Params.URI}
	err := s.cfg.Read(ctx, func(ctx context.Context, market Market) error {
		found, err := market.Session(ctx, id)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(found.Files(), func(file session.File) bool { return file.SHA256 == hash }); at >= 0 {
			content.MIMEType = found.Files()[at].MediaType
		}
		content.Blob, err = market.File(ctx, id, hash)
		return err
	})
	if err != nil {
		return nil, err
	}
	result := &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{content}}
	result.CacheScope = "private"
	return result, nil
}
