// Package cores shares a machine's cores between tenants.
//
// Work is done in slices of a millisecond. A task's first slice starts at once, so
// a short call waits for nothing. After that it needs a core, and a free core goes to
// the tenant that has used least of late.
//
// Go looks at the network only when a core is idle, or every 10 ms. So while a light
// tenant is making calls, heavy work leaves one core idle for it.
package cores

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"
)

// Slice is how long a task may compute before it must call [Task.Yield].
const Slice = time.Millisecond

const (
	// halfLife is how soon half of a tenant's use is forgotten.
	halfLife = time.Second
	// heavyUse is the remembered use that makes a tenant heavy. A steady twentieth of a core comes to this.
	heavyUse = 72 * time.Millisecond
	// heavyTask is the CPU time after which a task is heavy, whoever its tenant is.
	heavyTask = 20 * time.Millisecond
	// keepTime is how long a core is kept idle after a light tenant's last call.
	keepTime = 5 * time.Second
	// stuckTime is how long a task may hold a core without yielding before others stop
	// waiting for it. It still counts against its own tenant.
	stuckTime = 500 * time.Millisecond
)

// A Scheduler decides which tasks compute. It is safe for concurrent use. A nil one lets them all.
type Scheduler struct {
	cores, coresPerTenant int

	mu       sync.Mutex
	accounts map[string]*account
	// running holds the tasks that have a core, and waiting the accounts that have a queue.
	running []*Task
	waiting []*account
	// lastLight is the light tenant that last computed, and lastLightAt is when.
	lastLight   *account
	lastLightAt time.Time
	// recheck is set while tasks wait, in case those that hold the cores are stuck.
	recheck  *time.Timer
	prunedAt time.Time
}

// An account is what a scheduler knows of one tenant.
type account struct {
	// use is its remembered CPU time, as of usedAt.
	use     time.Duration
	usedAt  time.Time
	running int
	queue   []*Task
}

func (a *account) useAt(now time.Time) time.Duration {
	return time.Duration(float64(a.use) * math.Exp2(-float64(now.Sub(a.usedAt))/float64(halfLife)))
}

func (a *account) isHeavy(now time.Time) bool { return a.useAt(now) > heavyUse }

// New returns a scheduler for some cores, of which one tenant may use coresPerTenant at once.
func New(cores, coresPerTenant int) *Scheduler {
	return &Scheduler{cores: cores, coresPerTenant: coresPerTenant, accounts: map[string]*account{}}
}

// A Task is one call's use of the cores. Only one goroutine may use it at a time.
type Task struct {
	// IsLong says that even its first slice needs a core.
	IsLong bool

	scheduler *Scheduler
	tenant    string
	// spent is all its CPU time, and unbooked is the part that is not yet in its tenant's account.
	spent, unbooked time.Duration

	// The scheduler's lock guards the rest.
	account *account
	isHeavy bool
	// grantedAt is when it was given the core that it has, and is zero if it has none.
	grantedAt time.Time
	granted   chan struct{}
}

// NewTask returns a task of a tenant.
func (s *Scheduler) NewTask(tenant string) Task { return Task{scheduler: s, tenant: tenant} }

// Spent returns the CPU time that the task has been charged.
func (t *Task) Spent() time.Duration { return t.spent }

// Charge adds CPU time to the task. Its tenant is charged at the next Yield or Stop.
func (t *Task) Charge(cpu time.Duration) {
	t.spent += cpu
	t.unbooked += cpu
}

// Yield waits until the task may compute for a slice, or until ctx ends. A task that has
// a core keeps it only if no other has a better claim. Call [Task.Stop] before waiting for anything else.
func (t *Task) Yield(ctx context.Context) {
	s := t.scheduler
	if s == nil {
		return
	}
	s.mu.Lock()
	now := time.Now()
	s.settle(t, now)
	if s.needsCore(t, now) {
		s.enqueue(t)
	}
	s.dispatch(now)
	isQueued := slices.Contains(t.account.queue, t)
	if isQueued {
		t.granted = make(chan struct{})
	}
	granted := t.granted
	s.mu.Unlock()
	if !isQueued {
		return
	}
	select {
	case <-granted:
	case <-ctx.Done():
		t.Stop()
	}
}

// Stop gives up the task's core, if it has one.
func (t *Task) Stop() {
	s := t.scheduler
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.settle(t, now)
	if !t.isHeavy {
		s.lastLight, s.lastLightAt = t.account, now
	}
	s.dispatch(now)
	s.forgetIdleTenants(now)
}

// settle takes a task off its core or out of its queue, and books its CPU time.
func (s *Scheduler) settle(t *Task, now time.Time) {
	a := s.accounts[t.tenant]
	if a == nil {
		a = &account{usedAt: now}
		s.accounts[t.tenant] = a
	}
	if !t.grantedAt.IsZero() {
		s.running = without(s.running, t)
		a.running--
	}
	s.dequeue(a, t)
	a.use, a.usedAt = a.useAt(now)+t.unbooked, now
	t.account, t.unbooked, t.grantedAt, t.granted = a, 0, time.Time{}, nil
	t.isHeavy = a.use > heavyUse || t.spent > heavyTask
}

// needsCore reports whether a task's next slice must wait its turn. A heavy tenant gets
// no slice free while others want the cores, or it could take them all with short calls.
func (s *Scheduler) needsCore(t *Task, now time.Time) bool {
	if t.IsLong || t.spent >= Slice {
		return true
	}
	othersWait := slices.ContainsFunc(s.waiting, func(a *account) bool { return a != t.account })
	return t.isHeavy && (othersWait || s.keepsCoreFrom(t.account, now))
}

// keepsCoreFrom reports whether a tenant's heavy work must leave a core idle.
func (s *Scheduler) keepsCoreFrom(a *account, now time.Time) bool {
	light := s.lastLight
	return light != nil && light != a && now.Sub(s.lastLightAt) < keepTime && !light.isHeavy(now)
}

func (s *Scheduler) enqueue(t *Task) {
	if len(t.account.queue) == 0 {
		s.waiting = append(s.waiting, t.account)
	}
	t.account.queue = append(t.account.queue, t)
}

func (s *Scheduler) dequeue(a *account, t *Task) {
	if !slices.Contains(a.queue, t) {
		return
	}
	a.queue = without(a.queue, t)
	if len(a.queue) == 0 {
		s.waiting = without(s.waiting, a)
	}
}

// dispatch gives out the free cores.
func (s *Scheduler) dispatch(now time.Time) {
	for t := s.next(now); t != nil; t = s.next(now) {
		s.dequeue(t.account, t)
		s.running = append(s.running, t)
		t.account.running++
		t.grantedAt = now
		if t.granted != nil {
			close(t.granted)
		}
	}
	if len(s.waiting) > 0 && s.recheck == nil {
		s.recheck = time.AfterFunc(stuckTime/4, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.recheck = nil
			s.dispatch(time.Now())
		})
	}
}

// next returns the task with the best claim to a free core, or nil if no task can have one.
func (s *Scheduler) next(now time.Time) *Task {
	busy, busyWithHeavy := 0, 0
	for _, t := range s.running {
		if now.Sub(t.grantedAt) < stuckTime {
			busy++
			if t.isHeavy {
				busyWithHeavy++
			}
		}
	}
	if busy >= s.cores {
		return nil
	}
	isLastCore := busyWithHeavy >= max(1, s.cores-1)
	var best *account
	for _, a := range s.waiting {
		if a.running >= s.coresPerTenant {
			continue
		}
		if isLastCore && a.queue[0].isHeavy && s.keepsCoreFrom(a, now) {
			continue
		}
		if best == nil || a.useAt(now) < best.useAt(now) {
			best = a
		}
	}
	if best == nil {
		return nil
	}
	return best.queue[0]
}

// forgetIdleTenants drops, once a minute, the accounts that have nothing left to remember.
func (s *Scheduler) forgetIdleTenants(now time.Time) {
	if now.Sub(s.prunedAt) < time.Minute {
		return
	}
	s.prunedAt = now
	maps.DeleteFunc(s.accounts, func(_ string, a *account) bool {
		return a.running == 0 && len(a.queue) == 0 && now.Sub(a.usedAt) > time.Minute
	})
}

func without[T comparable](all []T, one T) []T {
	return slices.DeleteFunc(all, func(other T) bool { return other == one })
}
