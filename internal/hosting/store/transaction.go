package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/grotto-run/grotto/abi"
)

const (
	// changeTime bounds a transaction, with its wait for a connection and for locks.
	changeTime = 30 * time.Second
	// stallTime is how long PostgreSQL lets a server be silent in a transaction, before it ends that and frees its locks.
	stallTime = 5 * time.Second
)

// An Author is who makes a change, as its audit record will say.
type Author struct {
	// Actor is such as "token:ID" or "operator:api".
	Actor     string
	RequestID string
	// IsOperator keeps the record for the whole retention, whatever the tenant does and even if it is removed.
	IsOperator bool
}

// A transaction keeps its first failure, and does nothing after it.
type transaction struct {
	ctx context.Context
	tx  *sql.Tx
	err error
	// journal holds what the transaction writes to the journal's tables, as its last step.
	journal batch
}

// exec reports whether the statement changed a row.
func (t *transaction) exec(statement string, args ...any) bool {
	if t.err != nil {
		return false
	}
	result, err := t.tx.ExecContext(t.ctx, statement, args...)
	if err != nil {
		t.err = err
		return false
	}
	changed, _ := result.RowsAffected() // Both drivers count rows.
	return changed > 0
}

// number returns the one number that a query gives.
func (t *transaction) number(query string, args ...any) (number int64) {
	if t.err == nil {
		number, t.err = queryNumber(t.ctx, t.tx, query, args...)
	}
	return number
}

// selectAll is queryAll in a transaction.
func selectAll[T any](t *transaction, fields func(*T) []any, query string, args ...any) (all []T) {
	if t.err == nil {
		all, t.err = queryAll(t.ctx, t.tx, fields, query, args...)
	}
	return all
}

// selectOne is queryOne in a transaction.
func selectOne[T any](t *transaction, fields func(*T) []any, query string, args ...any) (one *T) {
	if t.err == nil {
		one, t.err = queryOne(t.ctx, t.tx, fields, query, args...)
	}
	return one
}

// audit adds the record of a change to the transaction. The tenant is empty for a change that concerns no one tenant.
func (t *transaction) audit(tenant string, by Author, record abi.Record) {
	record.Time = time.Now().UTC()
	record.Decision = abi.Allowed
	record.Actor = by.Actor
	record.RequestID = by.RequestID
	if record.Event == "" {
		record.Event = abi.EventChange
	}
	t.journal.addRecord(tenant, encodeRecord(record, by.IsOperator))
}

// transact commits all that work does, unless it or one of its statements fails.
func (s *Store) transact(ctx context.Context, work func(*transaction) error) error {
	ctx, cancel := context.WithTimeout(ctx, changeTime)
	defer cancel()
	tx, err := s.changes.BeginTx(ctx, nil)
	if err != nil {
		return unavailable(err)
	}
	defer tx.Rollback() //nolint:errcheck // It fails after a commit, as it should.

	t := &transaction{ctx: ctx, tx: tx}
	if s.isPostgres {
		t.exec(fmt.Sprint("SET LOCAL idle_in_transaction_session_timeout = ", stallTime.Milliseconds()))
	}
	refusal := work(t)
	if t.err != nil {
		return unavailable(t.err)
	}
	if refusal != nil {
		return refusal
	}
	return unavailable(s.finish(t))
}

// finish writes a transaction's part of the journal, and commits.
func (s *Store) finish(t *transaction) error {
	switch {
	case t.journal.isEmpty():
	case s.isPostgres:
		// The commit travels with the writes. It chains an empty transaction, for the driver to end.
		text, args := asOneMessage(append(t.journal.statements(), statement{text: "COMMIT AND CHAIN"}))
		t.exec(text, args...)
	default:
		for _, each := range t.journal.statements() {
			t.exec(each.text, each.args...)
		}
	}
	if t.err != nil {
		return t.err
	}
	return t.tx.Commit()
}

// inSteps repeats a transaction for as long as it reports more to do.
// After each it rests for twice as long as that took, so that others always find the database free soon.
func (s *Store) inSteps(ctx context.Context, step func(*transaction) (more bool)) error {
	for {
		began := time.Now()
		var more bool
		err := s.transact(ctx, func(t *transaction) error {
			more = step(t)
			return nil
		})
		if err != nil || !more {
			return err
		}
		select {
		case <-time.After(min(2*time.Since(began), time.Second)):
		case <-ctx.Done():
			return unavailable(ctx.Err())
		}
	}
}
