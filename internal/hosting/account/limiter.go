package account

import (
	"sync"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

const (
	// Past promptRefusals in one second, each waits for floodPause. A client that tries
	// again at once would otherwise take the cores with its refusals.
	promptRefusals = 100
	floodPause     = 100 * time.Millisecond
)

// A RetryAfter in an error's chain says how soon the request may succeed.
type RetryAfter time.Duration

func (r RetryAfter) Error() string { return "retry after " + time.Duration(r).String() }

// A limiter holds an account to its quota. A zero part of the quota sets no bound.
type limiter struct {
	mu       sync.Mutex
	quota    store.Quota
	running  int
	lastUsed time.Time
	// refusals counts those of the second refusedIn.
	refusals, refusedIn int64

	// requests and cpu are what has been used and not yet earned back, as of credited.
	// CPU time is charged after the fact, so it can exceed the quota.
	requests float64
	cpu      time.Duration
	credited time.Time
	// counted is how much of the total of all servers has been charged here.
	counted time.Duration
}

// observe takes in a tenant's quota, and the CPU time that it has used on other servers.
func (l *limiter) observe(now time.Time, tenant *store.Tenant) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.credited.IsZero() {
		l.counted = tenant.CPU
	}
	if tenant.CPU > l.counted {
		l.cpu += tenant.CPU - l.counted
		l.counted = tenant.CPU
	}
	l.quota = tenant.Quota
	l.credit(now)
}

func (l *limiter) cpuPerMinute() time.Duration {
	return time.Duration(l.quota.CPUMsPerMinute) * time.Millisecond
}

// credit earns back what the quota allows for the time that has passed.
func (l *limiter) credit(now time.Time) {
	if elapsed := min(now.Sub(l.credited), time.Hour); elapsed > 0 {
		l.requests = max(0, l.requests-elapsed.Seconds()*float64(l.quota.Rate))
		l.cpu = max(0, l.cpu-time.Duration(elapsed.Minutes()*float64(l.cpuPerMinute())))
		l.credited = now
	}
}

func tooMany(wait time.Duration, format string, limit any) error {
	refusal := abi.Errorf(CodeTooMany, format, limit).WithHint("try again after the seconds in Retry-After")
	refusal.Err = RetryAfter(wait)
	return refusal
}

func (l *limiter) admit(now time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.credit(now)
	l.lastUsed = now
	quota, allowed := l.quota, l.cpuPerMinute()
	switch {
	case quota.Concurrency > 0 && l.running >= quota.Concurrency:
		return tooMany(time.Second, "the limit of %d requests at once is reached", quota.Concurrency)
	case allowed > 0 && l.cpu >= allowed:
		minutes := float64(l.cpu-allowed) / float64(allowed)
		return tooMany(time.Duration(minutes*float64(time.Minute)), "the limit of %v of CPU time a minute is reached", allowed)
	case quota.Rate > 0 && l.requests+1 > float64(quota.Rate):
		return tooMany(time.Second, "the limit of %d requests a second is reached", quota.Rate)
	}
	l.running++
	l.requests++
	return nil
}

// refusalPause counts a refusal, and returns how long to wait before giving it.
func (l *limiter) refusalPause(now time.Time) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refusedIn != now.Unix() {
		l.refusals, l.refusedIn = 0, now.Unix()
	}
	l.refusals++
	if l.refusals > promptRefusals {
		return floodPause
	}
	return 0
}

// checkCPU fails if CPU time that has not yet been charged would use up the quota.
func (l *limiter) checkCPU(uncharged time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.credit(time.Now())
	if allowed := l.cpuPerMinute(); allowed > 0 && l.cpu+uncharged >= allowed {
		return tooMany(time.Minute, "the limit of %v of CPU time a minute is reached", allowed)
	}
	return nil
}

func (l *limiter) charge(cpu time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.credit(time.Now())
	l.cpu += cpu
	l.counted += cpu.Truncate(time.Microsecond)
}

func (l *limiter) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running--
}

// isIdle reports whether forgetting the limiter would forgive nothing.
func (l *limiter) isIdle(now time.Time, atLeast time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.credit(now)
	return l.running == 0 && l.cpu == 0 && now.Sub(l.lastUsed) >= atLeast
}
