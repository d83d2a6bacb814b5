// Package server offers accounts' engines over REST and MCP, and the operator's API on a listener of its own.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"golang.org/x/net/netutil"

	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/base/userfile"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/telemetry"
)

const (
	maxAdminConnections = 256
	maxHeaderBytes      = 64 << 10
	// The times that a client has to send its headers, to send all of a request, and to take a reply.
	headerTime = 10 * time.Second
	readTime   = 30 * time.Second
	writeTime  = 30 * time.Second
	idleTime   = 2 * time.Minute
	// drainTime is how long requests in flight may go on once the server is told to stop.
	drainTime = 2*time.Minute + 5*time.Second
)

// maxConnections leaves half of the process's files for outbound requests, the database and child processes.
func maxConnections() int { return min(8192, userfile.MaxOpen()/2) }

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
	// Telemetry may be nil.
	Telemetry *telemetry.Exporter
	// Admin is needed for [Server.ServeAdmin], and may otherwise be nil.
	Admin *AdminOptions
}

// A Server answers requests. It is safe for concurrent use.
type Server struct {
	Options
	metrics *metrics
	places  places
	streams streamCounts
	// draining ends when the server is told to stop, and with it the streams.
	draining context.Context
	drain    func()
	// Tests lower these.
	readTime       time.Duration
	maxConnections int
}

// New makes a server.
func New(options Options) *Server {
	s := &Server{Options: options, readTime: readTime, maxConnections: maxConnections()}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.metrics = newMetrics(s.places.inUse, options.MemoryInUse)
	return s
}

// Serve answers clients' requests until ctx ends, and then lets those in flight finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	s.Log.Info("listening", "url", "http://"+listener.Addr().String(), "version", s.Version)
	defer context.AfterFunc(ctx, func() { s.Log.Info("draining", "requests", s.places.inUse()) })()
	defer context.AfterFunc(ctx, s.drain)()
	return s.serve(ctx, listener, s.handler(s.routes()), s.maxConnections)
}

func (s *Server) serve(ctx context.Context, listener net.Listener, handler http.Handler, mostConnections int) error {
	calls, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	open := newConnections(mostConnections)
	web := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTime,
		ReadTimeout:       s.readTime,
		IdleTimeout:       idleTime,
		MaxHeaderBytes:    maxHeaderBytes,
		BaseContext:       func(net.Listener) context.Context { return calls },
		ConnContext:       open.add,
		ConnState:         open.noteState,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(netutil.LimitListener(listener, mostConnections+1)) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// Calls that are cancelled still answer, and store their records.
	defer time.AfterFunc(drainTime, abandon).Stop()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime+writeTime)
	defer cancel()
	return errors.Join(web.Shutdown(last), web.Close())
}

// admit runs work for a client, if its quota and the process have room.
func (s *Server) admit(
	ctx context.Context, client *account.Client, requestID string, work func(context.Context, *account.Admission) error,
) error {
	ctx = advice.WithReader(ctx, readerFor(client.Account.Name != ""))
	return client.Do(ctx, requestID, func(ctx context.Context, admission *account.Admission) (err error) {
		defer keepConnection(ctx)()
		// net/http would catch a fault too, but an MCP tool is not on its goroutine.
		defer func() {
			if fault := recover(); fault != nil {
				err = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
			}
		}()
		return s.places.run(ctx, client.Account, s.MaxRequests, func(ctx context.Context) error {
			return work(ctx, admission)
		})
	})
}
