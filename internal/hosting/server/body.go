package server

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/dom"
	"github.com/grotto-run/grotto/internal/pack"
)

// The limits on a request's body.
const (
	maxSmallBytes   = 1 << 20
	maxPageBytes    = dom.MaxBytes
	maxArchiveBytes = pack.MaxBytes
	uploadTime      = 2 * time.Minute
)

// A body is a request's, within a limit. Its errors are for the client.
type body struct {
	source io.Reader
	limit  int64
	// hold is told of what is read.
	hold func(bytes int) error
}

func (x *exchange) body(limit int64, hold func(int) error) (io.Reader, error) {
	if x.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	return body{http.MaxBytesReader(x.ResponseWriter, x.Body, limit), limit, hold}, nil
}

func tooLarge(limit int64) error {
	return abi.Errorf(codeTooLarge, "the body is larger than this route's limit of %d MiB", limit>>20)
}

func (b body) Read(buffer []byte) (int, error) {
	size, err := b.source.Read(buffer)
	if err := b.hold(size); err != nil {
		return 0, err
	}
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return size, err
	case isTooLarge:
		return 0, tooLarge(b.limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return 0, abi.Errorf(codeTooSlow, "the body came too slowly")
	}
	return 0, abi.Errorf(abi.CodeInvalidInput, "the body is cut short: %v", err)
}

// archive returns a body that is a package. Its memory is not counted here, since it goes to disk.
func (x *exchange) archive() (io.Reader, error) {
	x.setReadDeadline(time.Now().Add(uploadTime))
	return x.body(maxArchiveBytes, func(int) error { return nil })
}

// stopReadingWith makes a read of the body fail once ctx ends, until stop is called.
func (x *exchange) stopReadingWith(ctx context.Context) (stop func()) {
	interrupted := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		x.setReadDeadline(time.Now())
		close(interrupted)
	})
	return func() {
		if !cancel() {
			<-interrupted
			// A connection whose deadline has passed can carry no further request.
			x.Header().Set("Connection", "close")
		}
	}
}

func (x *exchange) setReadDeadline(deadline time.Time) {
	// This fails only for a connection that has closed.
	_ = http.NewResponseController(x.ResponseWriter).SetReadDeadline(deadline)
}

// readJSON returns a body that claims to be JSON. A web page cannot make that claim without asking first.
func (x *exchange) readJSON(limit int64) ([]byte, error) {
	if kind, _, _ := mime.ParseMediaType(x.Request.Header.Get("Content-Type")); kind != "application/json" {
		return nil, abi.Errorf(codeMediaType, "the body must be JSON").
			WithHint("send the header Content-Type: application/json")
	}
	bounded, err := x.body(limit, func(bytes int) error {
		// The operator has no share to count it against.
		if x.client == nil {
			return nil
		}
		return x.reserved.hold(x.client.Account, bodyCopies*bytes)
	})
	if err != nil {
		return nil, err
	}
	return io.ReadAll(bounded)
}
