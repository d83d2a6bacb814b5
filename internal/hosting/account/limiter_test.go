package account

import (
	"errors"
	"testing"
	"time"

	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/testenv"
)

func TestLimiter(t *testing.T) {
	now, l := time.Now().Add(time.Hour), new(limiter)
	tenant := &store.Tenant{Quota: store.Quota{Concurrency: 2, Rate: 3, CPUMsPerMinute: 6000}, CPU: time.Hour}
	l.observe(now, tenant)
	testenv.OK(t, errors.Join(l.admit(now), l.admit(now)))
	testenv.Fails(t, l.admit(now), CodeTooMany, "2 requests at once")
	l.release()
	testenv.OK(t, l.admit(now))
	l.release()
	testenv.Fails(t, l.admit(now), CodeTooMany, "3 requests a second")

	// Four seconds are spent here, and five on another server.
	l.charge(4 * time.Second)
	tenant.CPU += 9 * time.Second
	l.observe(now, tenant)
	wait, _ := errors.AsType[RetryAfter](l.admit(now))
	testenv.Equal(t, time.Duration(wait), 30*time.Second)
	testenv.Fails(t, l.admit(now.Add(29*time.Second)), CodeTooMany, "6s of CPU time")
	testenv.OK(t, l.admit(now.Add(31*time.Second)))

	for range promptRefusals {
		testenv.Equal(t, l.refusalPause(now), 0)
	}
	testenv.Equal(t, l.refusalPause(now), floodPause)
	testenv.Equal(t, l.refusalPause(now.Add(time.Second)), 0)

	l.release()
	l.release()
	testenv.Equal(t, l.isIdle(now.Add(time.Minute), 0), false)
	testenv.Equal(t, l.isIdle(now.Add(time.Hour), idleTime), true)
}
