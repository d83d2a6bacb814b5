package telemetry

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

// Follow sends the audit records of a database until ctx ends, whichever server or command wrote them.
//
// One server at a time does so, and the database keeps how far it has come. So each record is
// sent at least once, in order, though the collector be down or a server be killed.
func (e *Exporter) Follow(ctx context.Context, s *store.Store) {
	if e == nil || e.logs == nil {
		return
	}
	follower := rand.Text()
	defer func() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTime)
		defer cancel()
		// Whatever fails here is left to the next server, once the lease has run out.
		_, _ = s.ExportRecords(last, follower, batchLength, e.sendWithinSize)
		_ = s.StopExporting(last, follower)
	}()
	for failures := 0; ctx.Err() == nil; {
		hasMore, err := s.ExportRecords(ctx, follower, batchLength, e.sendWithinSize)
		if err != nil && ctx.Err() == nil {
			failures++
			e.log.Warn("audit records wait to be exported", "error", err.Error())
			pause(ctx, retryWait(err, failures))
			continue
		}
		failures = 0
		if !hasMore {
			pause(ctx, batchDelay)
		}
	}
}

// sendWithinSize halves a batch that the collector refuses as too large, so that one tenant's
// record cannot hold up all others for good. A single record that is refused so is logged and passed over.
func (e *Exporter) sendWithinSize(ctx context.Context, records []abi.Record) error {
	err := e.sendRecords(ctx, records)
	refused, wasAnswered := errors.AsType[*refusal](err)
	if !wasAnswered || refused.status != http.StatusRequestEntityTooLarge {
		return err
	}
	if len(records) == 1 {
		e.log.Warn("audit records were not exported", "count", 1, "request_id", records[0].RequestID, "error", err.Error())
		return nil
	}
	half := len(records) / 2
	if err := e.sendWithinSize(ctx, records[:half]); err != nil {
		return err
	}
	return e.sendWithinSize(ctx, records[half:])
}

// logRecordOf returns a log record whose body is the audit record's JSON, and whose attributes are those to filter by.
func logRecordOf(record abi.Record) *logs.LogRecord {
	var described attributes
	described.text("grotto.event", string(record.Event))
	described.text("grotto.decision", record.Decision)
	described.text("grotto.action", record.Action)
	described.text("grotto.actor", record.Actor)
	described.text("grotto.tenant", record.Tenant)
	described.text("grotto.plugin", record.Plugin)
	described.text("grotto.package", record.Package)
	described.text("grotto.request_id", record.RequestID)
	entry := &logs.LogRecord{
		TimeUnixNano:         nanoseconds(record.Time),
		ObservedTimeUnixNano: nanoseconds(time.Now()),
		SeverityNumber:       logs.SeverityNumber_SEVERITY_NUMBER_INFO,
		SeverityText:         "INFO",
		EventName:            "grotto.audit",
		Body:                 textValue(store.ToJSON(record)),
		Attributes:           described,
	}
	if record.Decision == abi.Denied {
		entry.SeverityNumber, entry.SeverityText = logs.SeverityNumber_SEVERITY_NUMBER_WARN, "WARN"
	}
	return entry
}

func nanoseconds(moment time.Time) uint64 { return uint64(max(0, moment.UnixNano())) }
