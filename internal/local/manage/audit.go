package manage

import (
	"context"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

func (m *Manager) record(ctx context.Context, record abi.Record) {
	record.Time = time.Now().UTC()
	if record.Decision == "" {
		record.Decision = abi.Allowed
	}
	m.Options.Audit(ctx, record)
}

// recordChange audits a change of the home that is not one of a grant.
func (m *Manager) recordChange(ctx context.Context, action, packageName, hash string) {
	m.record(ctx, abi.Record{Event: abi.EventChange, Action: action, Package: packageName, Hash: hash})
}

// RecordClearedCache audits the removal of some pages from the cache.
func (m *Manager) RecordClearedCache(ctx context.Context, pages int) {
	m.record(ctx, abi.Record{Event: abi.EventChange, Action: "cache.clear", Count: pages})
}

// recordGrant audits what was granted or revoked, unless that is nothing.
func (m *Manager) recordGrant(ctx context.Context, event abi.Event, packageName, hash string, grant abi.Grant) {
	if !policy.IsEmptyGrant(grant) || len(grant.Plugins)+len(grant.Settings) > 0 {
		m.record(ctx, abi.Record{Event: event, Package: packageName, Hash: hash, Grant: &grant})
	}
}

// recordRefusal audits a grant that a policy or the user refused, and returns the refusal. Other errors are only returned.
func (m *Manager) recordRefusal(ctx context.Context, packageName string, asked abi.Grant, refusal error) error {
	if refusal == nil {
		return nil
	}
	if code := abi.AsError(refusal).Code; code == abi.CodePermissionDenied || code == abi.CodeCanceled {
		m.record(ctx, abi.Record{
			Event:    abi.EventGrant,
			Decision: abi.Denied,
			Package:  packageName,
			Grant:    &asked,
			Reason:   refusal.Error(),
		})
	}
	return refusal
}
