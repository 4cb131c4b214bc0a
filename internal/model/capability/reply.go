package capability

import (
	"mime"
	"net/http"
)

const (
	// MaxFileBytes bounds all the files of one output together, and MaxFiles their number.
	MaxFileBytes = 32 << 20
	MaxFiles     = 64
	// maxReplyBytes leaves room for files in base64, with line breaks.
	maxReplyBytes = MaxFileBytes*7/5 + MaxOutputBytes
)

// MaxReplyBytes bounds a worker's reply. Only in an operator's own capability may it hold files.
func MaxReplyBytes(name string) int {
	if IsStandard(name) {
		return MaxOutputBytes
	}
	return maxReplyBytes
}

// Reply is what a worker sends for a job: a JSON object, or a file.
type Reply struct {
	Body []byte
	// MediaType has no parameters.
	MediaType string
	// Attachment says that the body is a file whatever its type. Filename is as the worker gave it.
	Attachment bool
	Filename   string
}

// JSONReply is the reply that holds an output.
func JSONReply(output []byte) Reply {
	return Reply{Body: output, MediaType: "application/json"}
}

// ReadReply takes a reply from HTTP.
func ReadReply(header http.Header, body []byte) Reply {
	kind, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	disposition, parameters, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
	return Reply{Body: body, MediaType: kind, Attachment: disposition == "attachment", Filename: parameters["filename"]}
}

// Write sends a reply over HTTP.
func (r Reply) Write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", r.MediaType)
	if r.Attachment {
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": r.Filename}))
		w.Header().Set("X-Content-Type-Options", "nosniff")
	}
	_, _ = w.Write(r.Body) // A buyer who has hung up asks again.
}
