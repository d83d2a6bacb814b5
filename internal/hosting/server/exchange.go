package server

import (
	"crypto/rand"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/telemetry"
)

// An exchange is one request and its reply, with what the log says of them.
type exchange struct {
	http.ResponseWriter
	*http.Request
	server *Server
	id     string
	status int
	// client is set once the token is known to be a user's or a tenant's.
	client   *account.Client
	reserved memoryReservation
	err      error
	// trace is set once the token has been accepted, if the request is traced.
	trace *telemetry.Trace
}

// Header returns the reply's header.
func (x *exchange) Header() http.Header { return x.ResponseWriter.Header() }

// WriteHeader starts the reply, and the client's time to take it.
func (x *exchange) WriteHeader(status int) {
	x.status = status
	// This fails only for a connection that has closed.
	_ = http.NewResponseController(x.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTime))
	x.ResponseWriter.WriteHeader(status)
}

func (x *exchange) Write(data []byte) (int, error) {
	if x.status == 0 {
		x.WriteHeader(http.StatusOK)
	}
	return x.ResponseWriter.Write(data)
}

// Unwrap serves [http.ResponseController].
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

func (x *exchange) reply(status int, value any) {
	line, _ := term.JSONLine(value) // It is plain data.
	x.replyJSON(status, line)
}

func (x *exchange) replyJSON(status int, line string) {
	x.Header().Set("Content-Type", "application/json")
	x.Header().Set("X-Content-Type-Options", "nosniff")
	x.WriteHeader(status)
	_, _ = io.WriteString(x, line+"\n") // A client that has gone cannot be told.
}

// exchange answers a request with the route that mux has for it, and logs it.
func (s *Server) exchange(w http.ResponseWriter, r *http.Request, mux *http.ServeMux) {
	began := time.Now()
	x := &exchange{ResponseWriter: w, Request: r, server: s, id: requestID(r)}
	x.Header().Set("X-Request-Id", x.id)
	defer func() {
		x.reserved.release()
		x.report(time.Since(began))
		x.endTrace(began)
	}()
	if err := s.checkSender(r); err != nil {
		x.fail(err)
		return
	}
	mux.ServeHTTP(x, r)
}

// requestID takes a proxy's id, if it is plain.
func requestID(r *http.Request) string {
	id := r.Header.Get("X-Request-Id")
	isPlain := strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
	if id == "" || len(id) > 64 || !isPlain {
		return rand.Text()
	}
	return id
}

// checkSender refuses what a web page could make a browser send.
func (s *Server) checkSender(r *http.Request) error {
	if !s.NeedsToken && !IsLoopback(r.Host) {
		return abi.Errorf(abi.CodePermissionDenied,
			"the request is addressed to %.100q, and this server answers only to localhost", r.Host).
			WithHint("to serve under another name, set GROTTO_API_TOKEN")
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if from, err := url.Parse(origin); err != nil || from.Host != r.Host {
			return abi.Errorf(abi.CodePermissionDenied, "a page from %.100q may not use this server", origin)
		}
	}
	return nil
}

// IsLoopback reports whether a host, with or without a port, can only be this machine.
func IsLoopback(hostPort string) bool {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// bearerToken returns the token that the request bears, or "".
func (x *exchange) bearerToken() string {
	scheme, token, _ := strings.Cut(x.Request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// authenticate finds the client whose token the request bears.
func (x *exchange) authenticate() (err error) {
	x.client, err = x.server.Accounts.Find(x.Context(), x.bearerToken())
	if err == nil {
		x.beginTrace()
	}
	return err
}

func (x *exchange) isTenant() bool { return x.client != nil && x.client.Account.Name != "" }

// report logs and counts the exchange. Neither gets a query, a body or a token.
func (x *exchange) report(took time.Duration) {
	x.server.metrics.observe(x.Pattern, x.status, took)
	level := slog.LevelInfo
	attributes := append(make([]slog.Attr, 0, 8),
		slog.String("request_id", x.id),
		slog.String("route", x.Pattern),
		slog.Int("status", x.status),
		slog.Float64("duration_ms", float64(took.Microseconds())/1000))
	if x.isTenant() {
		attributes = append(attributes, slog.String("tenant", x.client.Account.Name))
	}
	if x.err != nil {
		failure := abi.AsError(x.err)
		attributes = append(attributes, slog.String("error_reason", string(failure.Code)))
		if isOurFault(x.err) {
			level = slog.LevelError
			attributes = append(attributes, slog.String("error", failure.Message))
		}
	}
	x.server.Log.LogAttrs(x.Context(), level, "request", attributes...)
}
