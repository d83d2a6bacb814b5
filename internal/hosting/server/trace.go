package server

import (
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/telemetry"
)

// beginTrace is for a request whose token has been accepted, so that no stranger can flood the collector.
func (x *exchange) beginTrace() {
	exporter := x.server.Telemetry
	if exporter == nil {
		return
	}
	x.trace = exporter.Begin(x.Request.Header)
	x.Request = x.WithContext(account.WithWatcher(x.Context(), func(record abi.Record) {
		x.trace.Add(record)
		// A tenant's records are exported from the database.
		if !x.isTenant() {
			exporter.Export(record)
		}
	}))
}

func (x *exchange) endTrace(began time.Time) {
	if x.trace == nil {
		return
	}
	outcome := telemetry.Outcome{Began: began, Pattern: x.Pattern, Status: x.status, RequestID: x.id}
	if x.err != nil {
		outcome.Error = abi.AsError(x.err).Code
	}
	if x.isTenant() {
		outcome.Tenant = x.client.Account.Name
	}
	x.trace.End(outcome)
}
