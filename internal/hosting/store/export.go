package store

import (
	"context"
	"time"

	"github.com/grotto-run/grotto/abi"
)

// exportLease is how long the export of audit records waits for a server that has died or frozen.
const exportLease = time.Minute

// An exportCursor is the one row that says how far the audit records have been exported, and by whom.
type exportCursor struct {
	seq, head int64
	holder    string
	heldUntil time.Time
}

func (c *exportCursor) fields() []any { return []any{&c.seq, &c.head, &c.holder, asTime{&c.heldUntil}} }

// ExportRecords gives send the oldest records that have not been exported, and unless that fails notes that they
// have been. It does nothing while another holder is at it. hasMore says that it should be called again at once.
func (s *Store) ExportRecords(
	ctx context.Context, holder string, limit int, send func(context.Context, []abi.Record) error,
) (hasMore bool, err error) {
	cursor, err := queryOne(ctx, s.reports, (*exportCursor).fields,
		"SELECT export_cursor.seq, journal_head.seq, holder, held_until FROM export_cursor, journal_head")
	if cursor == nil || cursor.seq >= cursor.head {
		return false, err
	}
	if cursor.holder != holder && time.Now().Before(cursor.heldUntil) {
		return false, nil
	}
	if time.Until(cursor.heldUntil) < exportLease*3/4 {
		if isOurs, err := s.moveExportCursor(ctx, *cursor, holder, cursor.seq); !isOurs {
			return false, err
		}
		cursor.holder = holder
	}

	page, err := s.Audit(ctx, AuditQuery{OldestFirst: true, Cursor: cursor.seq, Limit: limit})
	if err == nil && len(page.Records) > 0 {
		err = send(ctx, page.Records)
	}
	if err != nil {
		return false, err
	}
	reached := page.Last
	if !page.HasMore {
		// The newest records may have been deleted.
		reached = max(reached, cursor.head)
	}
	_, err = s.moveExportCursor(ctx, *cursor, holder, reached)
	return page.HasMore, err
}

// moveExportCursor moves the cursor and renews its lease, unless it has changed since it was read.
func (s *Store) moveExportCursor(ctx context.Context, from exportCursor, holder string, seq int64) (isMoved bool, err error) {
	err = s.transact(ctx, func(t *transaction) error {
		isMoved = t.exec("UPDATE export_cursor SET seq = $1, holder = $2, held_until = $3 WHERE seq = $4 AND holder = $5",
			seq, holder, toStamp(time.Now().Add(exportLease)), from.seq, from.holder)
		return nil
	})
	return isMoved && err == nil, err
}

// StopExporting lets another holder take over at once.
func (s *Store) StopExporting(ctx context.Context, holder string) error {
	return s.transact(ctx, func(t *transaction) error {
		t.exec("UPDATE export_cursor SET held_until = 0 WHERE holder = $1", holder)
		return nil
	})
}
