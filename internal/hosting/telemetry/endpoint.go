package telemetry

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"
)

const (
	maxReplyBytes = 64 << 10
	// maxRetryWait bounds the wait after a failed export, whatever the collector asks for.
	maxRetryWait = 30 * time.Second
)

// An endpoint is where one signal is sent, by OTLP over HTTP.
type endpoint struct {
	url        string
	header     http.Header
	compresses bool
	client     *http.Client
}

// A refusal is a collector's answer that it did not take a request.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r *refusal) Error() string { return fmt.Sprint("the collector answered with status ", r.status) }

// mayBeRetried reports whether OTLP lets a request be sent again after a failure.
func mayBeRetried(err error) bool {
	refused, wasAnswered := errors.AsType[*refusal](err)
	if !wasAnswered {
		return true
	}
	switch refused.status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// retryWait returns how long to wait after so many failures in a row, of which err is the last.
func retryWait(err error, failures int) time.Duration {
	wait := time.Second << min(failures-1, 5)
	if refused, wasAnswered := errors.AsType[*refusal](err); wasAnswered {
		wait = max(wait, refused.retryAfter)
	}
	return min(wait, maxRetryWait)
}

// post sends one request, and reads the collector's answer into reply.
func (e *endpoint) post(ctx context.Context, message, reply proto.Message) error {
	body, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	header := e.header.Clone()
	header.Set("Content-Type", "application/x-protobuf")
	if e.compresses {
		body = compress(body)
		header.Set("Content-Encoding", "gzip")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	response, err := e.client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		// The URL may hold a key.
		return withURL.Err
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes)) // The status says whether it was taken.
	if response.StatusCode/100 != 2 {
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		return &refusal{response.StatusCode, time.Duration(seconds) * time.Second}
	}
	_ = proto.Unmarshal(answer, reply) // It only tells of a part that was rejected.
	return nil
}

func compress(data []byte) []byte {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	// A buffer takes every write.
	_, _ = writer.Write(data)
	_ = writer.Close()
	return compressed.Bytes()
}
