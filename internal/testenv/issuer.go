package testenv

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// The keys that an [Issuer] takes. Each that is secret starts with "hush-", as its tokens do.
const (
	ClientID          = "test-client"
	ClientSecret      = "hush-client/secret+0123456789"
	FirstRefreshToken = "hush-refresh-0"
)

// An Issuer is a make-believe OAuth server at /token, GitHub's endpoint for the installation 42, and an API at
// /v1/me that takes the latest token of either. Each refresh token works once, and its errors repeat what it was sent.
type Issuer struct {
	mu                 sync.Mutex
	requests, issued   int
	refreshes, revoked int
	life               time.Duration
	beforeAnswer       func()
}

// AccessToken returns the nth token that an [Issuer] gives.
func AccessToken(n int) string { return fmt.Sprintf("hush-%.16x", sha256.Sum256(fmt.Append(nil, n))) }

// NewIssuer adds one to a mux.
func NewIssuer(mux *http.ServeMux) *Issuer {
	i := &Issuer{life: time.Hour, beforeAnswer: func() {}}
	handle := func(pattern string, answer func(*http.Request) (status int, body string)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			i.mu.Lock()
			status, body := answer(r)
			beforeAnswer := i.beforeAnswer
			i.mu.Unlock()
			if r.Method == http.MethodPost {
				beforeAnswer()
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		})
	}
	handle("POST /token", i.token)
	handle("POST /app/installations/{id}/access_tokens", i.installationToken)
	handle("GET /v1/me", i.me)
	return i
}

func (i *Issuer) token(r *http.Request) (int, string) {
	i.requests++
	_, escaped, _ := r.BasicAuth()
	secret, _ := url.QueryUnescape(escaped)
	refuse := func(status int, code string) (int, string) {
		return status, fmt.Sprintf(`{"error": %q, "error_description": %q}`, code, fmt.Sprint(r.Header["Authorization"], r.PostForm))
	}
	isRefresh := r.FormValue("grant_type") == "refresh_token"
	switch scope := r.FormValue("scope"); {
	case secret+r.FormValue("client_secret") != ClientSecret:
		return refuse(http.StatusUnauthorized, "invalid_client")
	case scope != "" && scope != "read":
		return refuse(http.StatusBadRequest, "invalid_scope")
	case isRefresh && r.FormValue("refresh_token") != fmt.Sprint("hush-refresh-", i.refreshes):
		return refuse(http.StatusBadRequest, "invalid_grant")
	case isRefresh:
		i.refreshes++
	}
	i.issued++
	const answer = `{"access_token": %q, "token_type": "Bearer", "expires_in": %.0f, "refresh_token": "hush-refresh-%d"}`
	return http.StatusOK, fmt.Sprintf(answer, AccessToken(i.issued), i.life.Seconds(), i.refreshes)
}

func (i *Issuer) installationToken(r *http.Request) (int, string) {
	i.requests++
	if r.PathValue("id") != "42" {
		return http.StatusNotFound, `{"message": "Not Found"}`
	}
	i.issued++
	expiry := time.Now().Add(i.life).Format(time.RFC3339)
	return http.StatusCreated, fmt.Sprintf(`{"token": %q, "expires_at": %q}`, AccessToken(i.issued), expiry)
}

func (i *Issuer) me(r *http.Request) (int, string) {
	if r.Header.Get("Authorization") != "Bearer "+AccessToken(i.issued) || i.issued == i.revoked {
		return http.StatusUnauthorized, "refused"
	}
	return http.StatusOK, "ok"
}

// Requests counts the requests for a token so far.
func (i *Issuer) Requests() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.requests
}

// Revoke makes the API refuse the latest token.
func (i *Issuer) Revoke() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.revoked = i.issued
}

// SetLife sets how long it says that its tokens last.
func (i *Issuer) SetLife(life time.Duration) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.life = life
}

// BeforeAnswer sets what it does between dealing with a request for a token and answering it.
func (i *Issuer) BeforeAnswer(act func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.beforeAnswer = act
}
