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

// A memoryReservation counts the memory that a request holds against its account's
// share, until its reply has been written. It is safe for concurrent use.
type memoryReservation struct {
	mu sync.Mutex
	// held is all that the request holds, and counted is the part that the account has been charged for.
	held, counted int
	releases      []func()
	isReleased    bool
}

func (m *memoryReservation) hold(owner *account.Account, bytes int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.held += bytes
	// A tool's call may outlast a client that has gone, and so come here after the release.
	if m.held-m.counted < lightBytes || m.isReleased {
		return nil
	}
	release, err := owner.Reserve(m.held - m.counted)
	if err != nil {
		return err
	}
	m.counted = m.held
	m.releases = append(m.releases, release)
	return nil
}

func (m *memoryReservation) release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, release := range m.releases {
		release()
	}
	m.releases = nil
	m.isReleased = true
}

func (m *memoryReservation) isLight() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.held < lightBytes
}

// call runs a plugin, and reserves memory for its result.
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
	for _, link := range result.Found().Links {
		size += len(link.URL) + len(link.Text)
	}
	return result, r.memory.hold(r.Account(), resultCopies*size)
}

// compute does work on the request's body or result, at its account's expense.
func (r *request) compute(ctx context.Context, work func() error) error {
	if r.memory.isLight() {
		return work()
	}
	return r.computeInLane(ctx, work)
}

// computeInLane is compute for work that may be heavy, however light the request is.
func (r *request) computeInLane(ctx context.Context, work func() error) (err error) {
	if refusal := r.Compute(ctx, func() { err = work() }); refusal != nil {
		return refusal
	}
	return err
}
