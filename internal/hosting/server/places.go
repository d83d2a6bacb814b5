package server

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
)

// places shares out the server's limit on requests at once. It is safe for concurrent use.
//
// While there is room, any request gets a place. Once there is none, an account that would still have
// at most half as many as the account with the most takes the place of that one's newest request,
// which is cancelled. So a light tenant is not refused because heavy ones came first.
type places struct {
	mu sync.Mutex
	// held lists each account's places, oldest first. taken counts them all.
	held  map[*account.Account][]*place
	taken int
}

type place struct{ cancel context.CancelCauseFunc }

var errPlaceTaken = errors.New("its place went to an account with fewer requests")

// run does work in one of so many places.
func (p *places) run(ctx context.Context, owner *account.Account, most int, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	mine := &place{cancel}
	if !p.take(owner, mine, most) {
		return abi.Errorf(abi.CodeOverloaded, "the server has too many requests at once").WithHint("try again")
	}
	defer p.release(owner, mine)
	err := work(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errPlaceTaken) {
		return abi.Errorf(abi.CodeOverloaded, "the server is full, and ended this request for a tenant that has fewer").
			WithHint("try again, with fewer requests at once")
	}
	return err
}

func (p *places) take(owner *account.Account, mine *place, most int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.taken >= most {
		var heaviest *account.Account
		for other, held := range p.held {
			if len(held) > len(p.held[heaviest]) {
				heaviest = other
			}
		}
		theirs := p.held[heaviest]
		if 2*(len(p.held[owner])+1) > len(theirs) {
			return false
		}
		newest := theirs[len(theirs)-1]
		newest.cancel(errPlaceTaken)
		p.remove(heaviest, newest)
	}
	if p.held == nil {
		p.held = map[*account.Account][]*place{}
	}
	p.held[owner] = append(p.held[owner], mine)
	p.taken++
	return true
}

func (p *places) release(owner *account.Account, mine *place) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.remove(owner, mine)
}

// remove does nothing for a place that has been taken already. The caller holds the lock.
func (p *places) remove(owner *account.Account, gone *place) {
	i := slices.Index(p.held[owner], gone)
	if i < 0 {
		return
	}
	p.taken--
	p.held[owner] = slices.Delete(p.held[owner], i, i+1)
	if len(p.held[owner]) == 0 {
		delete(p.held, owner)
	}
}

func (p *places) inUse() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken
}
