package server

import (
	"context"
	"sync"

	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/runtime"
)

const (
	// lightBytes is the most that a request holds uncounted, and works on outside its account's share of the cores.
	lightBytes = 256 << 10
	// bodyCopies and resultCopies are how many times over each is in memory, as it is decoded or encoded.
	bodyCopies, resultCopies = 4, 8
)

// A tab counts the memory that a request holds against its account's share, until
// its reply has been written. It is safe for concurrent use.
type tab struct {
	mu            sync.Mutex
	held, counted int
	releases      []func()
	isSettled     bool
}

func (t *tab) hold(owner *account.Account, bytes int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A tool's call may outlast a client that has gone.
	if t.held += bytes; t.held-t.counted < lightBytes || t.isSettled {
		return nil
	}
	release, err := owner.Reserve(t.held - t.counted)
	if err == nil {
		t.counted, t.releases = t.held, append(t.releases, release)
	}
	return err
}

func (t *tab) settle() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, release := range t.releases {
		release()
	}
	t.releases, t.isSettled = nil, true
}

func (t *tab) isLight() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.held < lightBytes
}

// call runs a plugin, and puts its result on the tab.
func (r *request) call(ctx context.Context, call runtime.Request) (runtime.Result, error) {
	result, err := r.Call(ctx, call)
	if err != nil {
		return result, err
	}
	size := len(result.Text)
	for _, c := range []byte(result.Text) {
		if c < ' ' && c != '\n' {
			size += len(`\u0000`) - 1
		}
	}
	if result.Page != nil {
		size += len(result.Page.SiteData)
	}
	return result, r.tab.hold(r.Account(), resultCopies*size)
}

// compute does work on the request's body or result, at its account's expense.
func (r *request) compute(ctx context.Context, work func() error) (err error) {
	if r.tab.isLight() {
		return work()
	}
	if refusal := r.Compute(ctx, func() { err = work() }); refusal != nil {
		return refusal
	}
	return err
}
