package guard

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// A body decodes, counts and redacts a response, and audits its request when it ends.
type body struct {
	scope    *Scope
	exchange exchange
	// secrets is nil unless the response is from a secret's own host.
	secrets *redactor
	record  abi.Record
	began   time.Time

	raw      io.ReadCloser
	encoding string
	// declared is the length that the header gives, so that a large body is refused at once.
	declared int64
	// decoded is set by the first read, and dropped on closing, since a decoder may be large.
	decoded atomic.Pointer[io.Reader]
	// windows counts its large decoders.
	windows  atomic.Int64
	redacted io.Reader
	// ended is the error of the last read, after which raw is closed.
	ended    error
	bytes    atomic.Int64
	isClosed atomic.Bool
	closing  sync.Mutex
}

// receive makes a response safe to give to the plugin, with b as its body.
func (s *Scope) receive(resp *http.Response, b *body) (*http.Response, error) {
	b.record.Status = resp.StatusCode
	b.raw = resp.Body
	b.encoding = strings.ToLower(strings.Join(resp.Header.Values("Content-Encoding"), ","))
	b.redacted = b.secrets.reader(readerFunc(b.count))
	s.mu.Lock()
	s.bodies = append(s.bodies, b)
	s.mu.Unlock()

	if err := redactHead(resp, b.secrets); err != nil {
		b.Close()
		return nil, s.deny(recordOf(b.exchange.target), err.Error())
	}
	if b.encoding != "" {
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
		resp.ContentLength = -1
	}
	resp.Body, resp.Trailer = b, nil
	b.declared = resp.ContentLength
	return resp, nil
}

// redactHead redacts a response's status line and headers.
func redactHead(resp *http.Response, secrets *redactor) error {
	if secrets == nil {
		return nil
	}
	if resp.StatusCode == http.StatusPartialContent {
		return errPartialContent
	}
	texts := []*string{&resp.Status}
	for name, values := range resp.Header {
		if secrets.isIn(name) {
			delete(resp.Header, name)
		}
		for i := range values {
			texts = append(texts, &values[i])
		}
	}
	for _, text := range texts {
		redacted, isSafe := secrets.text(*text)
		if !isSafe {
			return errPartialEcho
		}
		*text = redacted
	}
	return nil
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(buffer []byte) (int, error) { return read(buffer) }

func (b *body) Read(buffer []byte) (int, error) {
	if b.ended != nil {
		return 0, b.ended
	}
	size, err := b.redacted.Read(buffer)
	if errors.Is(err, errPartialEcho) {
		err = b.scope.deny(recordOf(b.exchange.target), err.Error())
	}
	b.ended = err
	if err != nil {
		b.Close()
	}
	return size, err
}

// count reads decoded bytes, within the limits.
func (b *body) count(buffer []byte) (size int, err error) {
	size, err = b.readDecoded(buffer)
	switch {
	case max(b.bytes.Add(int64(size)), b.declared) > maxResponseBytes && b.record.Method != http.MethodHead:
		return 0, abi.Errorf(abi.CodeLimitExceeded, "the response from %s is larger than the limit of %d MiB",
			b.record.Origin, maxResponseBytes>>20)
	case b.scope.allowance.bytes.Add(int64(size)) > maxTotalBytes:
		return 0, abi.Errorf(abi.CodeLimitExceeded, "its responses together are larger than the limit of %d MiB",
			maxTotalBytes>>20)
	case err != nil && !errors.Is(err, io.EOF):
		return size, b.exchange.failure(err, b.secrets)
	}
	return size, err
}

func (b *body) readDecoded(buffer []byte) (int, error) {
	if b.isClosed.Load() {
		return 0, http.ErrBodyReadAfterClose
	}
	if decoded := b.decoded.Load(); decoded != nil {
		return (*decoded).Read(buffer)
	}
	decoded, err := b.decoder()
	if err != nil {
		return 0, err
	}
	b.decoded.Store(&decoded)
	return decoded.Read(buffer)
}

// Close returns only once the request is audited, even if another goroutine is closing it. So no record outlives its call.
func (b *body) Close() error {
	b.closing.Lock()
	defer b.closing.Unlock()
	if b.isClosed.Swap(true) {
		return nil
	}
	b.raw.Close()
	b.decoded.Store(nil)
	b.scope.allowance.windows.Add(-b.windows.Swap(0))
	record := b.record
	record.BytesIn, record.DurationMs = b.bytes.Load(), time.Since(b.began).Seconds()*1000
	b.scope.Record(record)
	return nil
}
