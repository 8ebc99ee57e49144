package snowflakerig

import (
	"compress/gzip"
	"crypto/rand"
	"net/http"
	"sync"
)

const (
	// defaultChunkSize is about the most bytes of values that come with an answer itself, or in one chunk.
	defaultChunkSize = 100_000
	keyHeader        = "x-amz-server-side-encryption-customer-key"
)

// storage is the cloud storage that holds the chunks of large answers. It has a port of its own.
type storage struct {
	url string
	key string

	mu        sync.Mutex
	chunkSize int
	chunks    map[string][]byte
	downloads int
	blocked   bool
}

func newStorage() *storage {
	return &storage{key: rand.Text(), chunkSize: defaultChunkSize, chunks: map[string][]byte{}}
}

// SetChunkSize sets about how many bytes of values an answer holds before the rest must be downloaded.
// Zero restores the default.
func (r *Rig) SetChunkSize(bytes int) {
	r.storage.mu.Lock()
	defer r.storage.mu.Unlock()
	r.storage.chunkSize = bytes
	if bytes == 0 {
		r.storage.chunkSize = defaultChunkSize
	}
}

// BlockStorage refuses downloads, as a proxy does that lets only Snowflake's own host through.
func (r *Rig) BlockStorage(blocked bool) {
	r.storage.mu.Lock()
	defer r.storage.mu.Unlock()
	r.storage.blocked = blocked
}

// Downloads returns the number of chunks that clients have fetched.
func (r *Rig) Downloads() int {
	r.storage.mu.Lock()
	defer r.storage.mu.Unlock()
	return r.storage.downloads
}

// split returns the rows that come with the answer, and then those of each chunk.
func (s *storage) split(rows []row) [][]row {
	s.mu.Lock()
	defer s.mu.Unlock()
	var parts [][]row
	start := 0
	size := 0
	for i, r := range rows {
		if size >= s.chunkSize {
			parts = append(parts, rows[start:i])
			start = i
			size = 0
		}
		for _, cell := range r {
			if cell != nil {
				size += len(*cell)
			}
		}
	}
	return append(parts, rows[start:])
}

// offer stores each part as a chunk, and adds to an answer's data where to get them.
func (s *storage) offer(data object, parts [][]row, encode func([]row) ([]byte, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var chunks []object
	for _, rows := range parts {
		body, err := encode(rows)
		if err != nil {
			return err
		}
		path := "/results/" + rand.Text()
		s.chunks[path] = body
		url := s.url + path + "?Signature=" + rand.Text()
		chunks = append(chunks, object{"url": url, "rowCount": len(rows), "uncompressedSize": len(body)})
	}
	if chunks != nil {
		data["chunks"] = chunks
		data["chunkHeaders"] = object{keyHeader: s.key}
	}
	return nil
}

func (s *storage) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body := s.chunks[req.URL.Path]
	if s.blocked || body == nil || req.Header.Get(keyHeader) != s.key {
		http.Error(w, "Access Denied", http.StatusForbidden)
		return
	}

	s.downloads++
	zipped := gzip.NewWriter(w)
	_, _ = zipped.Write(body) // The client may have gone.
	_ = zipped.Close()
}
