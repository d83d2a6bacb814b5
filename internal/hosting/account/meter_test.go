package account

import (
	"errors"
	"testing"
	"time"

	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/testenv"
)

func TestMeter(t *testing.T) {
	now, m := time.Now().Add(time.Hour), new(meter)
	tenant := &store.Tenant{Quota: store.Quota{Concurrency: 2, Rate: 3, CPUMsPerMinute: 6000}, CPU: time.Hour}
	m.observe(now, tenant)
	testenv.OK(t, errors.Join(m.admit(now), m.admit(now)))
	testenv.Fails(t, m.admit(now), CodeTooMany, "2 requests at once")
	m.release()
	testenv.OK(t, m.admit(now))
	m.release()
	testenv.Fails(t, m.admit(now), CodeTooMany, "3 requests a second")

	// Four seconds are spent here, and five on another server.
	m.charge(4 * time.Second)
	tenant.CPU += 9 * time.Second
	m.observe(now, tenant)
	wait, _ := errors.AsType[RetryAfter](m.admit(now))
	testenv.Equal(t, time.Duration(wait), 30*time.Second)
	testenv.Fails(t, m.admit(now.Add(29*time.Second)), CodeTooMany, "6s of CPU time")
	testenv.OK(t, m.admit(now.Add(31*time.Second)))

	for range promptRefusals {
		testenv.Equal(t, m.refusalPause(now), 0)
	}
	testenv.Equal(t, m.refusalPause(now), floodPause)
	testenv.Equal(t, m.refusalPause(now.Add(time.Second)), 0)

	m.release()
	m.release()
	testenv.Equal(t, m.isIdle(now.Add(time.Minute), 0), false)
	testenv.Equal(t, m.isIdle(now.Add(time.Hour), idleTime), true)
}
