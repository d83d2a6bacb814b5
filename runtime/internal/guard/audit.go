package guard

import (
	"slices"
	"sync"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// The bounds on the audit records of one call of a package, with all the calls that it leads to.
// Each kind of event has its own, so that a flood of one cannot hide another.
const (
	// maxRepeatedRecords of one kind are kept whatever they say. Past that, only the first
	// for each origin, secret and function is, up to maxRecords.
	maxRepeatedRecords = 50
	maxRecords         = 100
	maxPathBytes       = 256
)

// A recordLimiter chooses the records that are kept, and adds up the rest.
type recordLimiter struct {
	mu      sync.Mutex
	counts  map[abi.Event]int
	seen    map[[4]string]bool
	omitted abi.Record
}

func (l *recordLimiter) keeps(record abi.Record) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.counts == nil {
		l.counts, l.seen = map[abi.Event]int{}, map[[4]string]bool{}
	}
	subject := [4]string{string(record.Event), record.Origin, record.Secret, record.Function}
	count := l.counts[record.Event]
	if count < maxRepeatedRecords || count < maxRecords && !l.seen[subject] {
		l.counts[record.Event]++
		l.seen[subject] = true
		return true
	}
	l.omitted.Count++
	l.omitted.BytesIn += record.BytesIn
	l.omitted.BytesOut += record.BytesOut
	if record.Decision == abi.Denied {
		l.omitted.Decision = abi.Denied
	}
	return false
}

// takeOmitted returns the record that stands for those that were not kept.
func (l *recordLimiter) takeOmitted() abi.Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	omitted := l.omitted
	omitted.Event = abi.EventOmitted
	l.omitted = abi.Record{}
	return omitted
}

// Record audits an event of the scope's plugin, within the bounds for its call.
func (s *Scope) Record(record abi.Record) {
	if s.isAudited() && s.allowance.records.keeps(record) {
		s.write(record)
	}
}

// RecordCall audits the plugin's call, once it has ended. The limit on calls bounds these records.
func (s *Scope) RecordCall(record abi.Record) {
	if !s.isAudited() {
		return
	}
	if s.caller == nil || s.caller.allowance != s.allowance {
		if omitted := s.allowance.records.takeOmitted(); omitted.Count > 0 {
			s.write(omitted)
		}
	}
	record.Event, record.StorageReads = abi.EventCall, s.storageReads.Load()
	s.write(record)
}

func (s *Scope) isAudited() bool {
	return s.session.guard.options.Audit != nil && s.session.start.DryRun == nil
}

func (s *Scope) write(record abi.Record) {
	plugin := s.plugin()
	record.Time = time.Now().UTC()
	record.Plugin, record.Package, record.Hash = plugin.Name, plugin.Package, plugin.Hash
	record.CallID = s.id
	if s.caller != nil {
		record.CallerID = s.caller.id
	}
	if record.Decision == "" {
		record.Decision = abi.Allowed
	}
	for caller := s.caller; caller != nil; caller = caller.caller {
		record.Callers = slices.Insert(record.Callers, 0, caller.plugin().Name)
	}
	s.session.guard.options.Audit(s.session.ctx, record)
}

// recordOf returns the start of a record about a request. It has no query, which may hold what the user typed.
func recordOf(target policy.Target) abi.Record {
	if target.Host == "" {
		return abi.Record{}
	}
	return abi.Record{Method: target.Method, Origin: target.Origin(), Path: target.Path[:min(len(target.Path), maxPathBytes)]}
}
