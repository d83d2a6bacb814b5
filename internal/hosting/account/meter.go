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

// A meter holds an account to its quota. A zero part of the quota sets no bound.
type meter struct {
	mu       sync.Mutex
	quota    store.Quota
	running  int
	lastUsed time.Time
	// refusals counts those of the second refusedIn.
	refusals, refusedIn int64

	// requests and cpu are what has been used and not yet earned back, as of settled.
	// CPU time is charged after the fact, so it can exceed the quota.
	requests float64
	cpu      time.Duration
	settled  time.Time
	// counted is how much of the total of all servers has been charged here.
	counted time.Duration
}

// observe takes in a tenant's quota, and the CPU time that it has used on other servers.
func (m *meter) observe(now time.Time, tenant *store.Tenant) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.settled.IsZero() {
		m.counted = tenant.CPU
	}
	if tenant.CPU > m.counted {
		m.cpu, m.counted = m.cpu+tenant.CPU-m.counted, tenant.CPU
	}
	m.quota = tenant.Quota
	m.settle(now)
}

func (m *meter) cpuPerMinute() time.Duration {
	return time.Duration(m.quota.CPUMsPerMinute) * time.Millisecond
}

// settle credits the time that has passed.
func (m *meter) settle(now time.Time) {
	if elapsed := min(now.Sub(m.settled), time.Hour); elapsed > 0 {
		m.requests = max(0, m.requests-elapsed.Seconds()*float64(m.quota.Rate))
		m.cpu = max(0, m.cpu-time.Duration(elapsed.Minutes()*float64(m.cpuPerMinute())))
		m.settled = now
	}
}

func tooMany(wait time.Duration, format string, limit any) error {
	refusal := abi.Errorf(CodeTooMany, format, limit).WithHint("try again after the seconds in Retry-After")
	refusal.Err = RetryAfter(wait)
	return refusal
}

func (m *meter) admit(now time.Time) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settle(now)
	m.lastUsed = now
	switch quota, allowed := m.quota, m.cpuPerMinute(); {
	case quota.Concurrency > 0 && m.running >= quota.Concurrency:
		return tooMany(time.Second, "the limit of %d requests at once is reached", quota.Concurrency)
	case allowed > 0 && m.cpu >= allowed:
		return tooMany(time.Duration(float64(m.cpu-allowed)/float64(allowed)*float64(time.Minute)), "the limit of %v of CPU time a minute is reached", allowed)
	case quota.Rate > 0 && m.requests+1 > float64(quota.Rate):
		return tooMany(time.Second, "the limit of %d requests a second is reached", quota.Rate)
	}
	m.running++
	m.requests++
	return nil
}

// refusalPause counts a refusal, and returns how long to wait before giving it.
func (m *meter) refusalPause(now time.Time) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.refusedIn != now.Unix() {
		m.refusals, m.refusedIn = 0, now.Unix()
	}
	if m.refusals++; m.refusals > promptRefusals {
		return floodPause
	}
	return 0
}

func (m *meter) charge(cpu time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settle(time.Now())
	m.cpu += cpu
	m.counted += cpu.Truncate(time.Microsecond)
}

func (m *meter) release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running--
}

// isIdle reports whether forgetting the meter would forgive nothing.
func (m *meter) isIdle(now time.Time, atLeast time.Duration) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settle(now)
	return m.running == 0 && m.cpu == 0 && now.Sub(m.lastUsed) >= atLeast
}
