package session

// File describes a file that a worker returned.
type File struct {
	Name      string `json:"name" doc:"Safe to save under, on any system"`
	MediaType string `json:"mediaType"`
	Bytes     int    `json:"bytes"`
	SHA256    string `json:"sha256" doc:"GET /api/files/{sessionId}/{sha256} downloads it"`
}
