// Package server offers accounts' engines over REST and MCP.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/hosting/account"
)

const (
	maxConnections = 8192
	maxHeaderBytes = 64 << 10
	// The times that a client has to send its headers, to send all of a request, and to take a reply.
	headerTime = 10 * time.Second
	readTime   = 30 * time.Second
	writeTime  = 30 * time.Second
	idleTime   = 2 * time.Minute
	// drainTime is how long requests in flight may go on once the server is told to stop.
	drainTime = 2*time.Minute + 5*time.Second
)

// Options configure a [Server].
type Options struct {
	Accounts account.Source
	// NeedsToken says that Accounts refuses a request with no token. If not,
	// only requests that are addressed to loopback are served.
	NeedsToken bool
	// MaxRequests bounds those at work at once, of all accounts together.
	MaxRequests int
	Version     string
	Log         *slog.Logger
	// MemoryInUse is for the metrics.
	MemoryInUse func() int64
}

// A Server is an [http.Handler].
type Server struct {
	Options
	mux      *http.ServeMux
	metrics  *metrics
	working  atomic.Int64
	readTime time.Duration
}

// New makes a server.
func New(options Options) *Server {
	s := &Server{Options: options, mux: http.NewServeMux(), readTime: readTime}
	s.metrics = newMetrics(&s.working, options.MemoryInUse)
	s.mount(s.routes())
	return s
}

// Serve answers requests until ctx ends, and then lets those in flight finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	calls, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	web := &http.Server{
		Handler: s, ReadHeaderTimeout: headerTime, ReadTimeout: s.readTime, IdleTimeout: idleTime, MaxHeaderBytes: maxHeaderBytes,
		BaseContext: func(net.Listener) context.Context { return calls }, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(netutil.LimitListener(listener, maxConnections)) }()
	s.Log.Info("listening", "url", "http://"+listener.Addr().String(), "version", s.Version)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.Log.Info("draining", "requests", s.working.Load())
	// Calls that are cancelled still answer, and store their records.
	defer time.AfterFunc(drainTime, abandon).Stop()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime+writeTime)
	defer cancel()
	return errors.Join(web.Shutdown(last), web.Close())
}

// within runs work for an account, if its quota and the process have room.
func (s *Server) within(ctx context.Context, owner *account.Account, work func(context.Context, *account.Turn) error) error {
	ctx = advice.WithReader(ctx, readerFor(owner.Name != ""))
	return owner.Do(ctx, func(ctx context.Context, turn *account.Turn) (err error) {
		// net/http would catch a fault too, but an MCP tool is not on its goroutine.
		defer func() {
			if fault := recover(); fault != nil {
				err = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
			}
		}()
		defer s.working.Add(-1)
		if s.working.Add(1) > int64(s.MaxRequests) {
			return abi.Errorf(abi.CodeOverloaded, "the server has too many requests at once").WithHint("try again")
		}
		return work(ctx, turn)
	})
}
