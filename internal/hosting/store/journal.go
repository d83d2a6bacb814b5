package store

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/grotto-run/grotto/abi"
)

const (
	// An entry with up to lightRecords records is always in the next commit.
	// All larger ones share heavyRecordsPerCommit, so a flood of records delays only those who cause it.
	lightRecords          = 16
	heavyRecordsPerCommit = 64
	// commitTime bounds one commit of the journal.
	commitTime = 6 * time.Second
	// A commit shows for successTime that the journal can be written, and a failed one for failureTime that it cannot.
	// The second is longer because on a full disk a small commit may succeed among many that fail.
	successTime = time.Second
	failureTime = 3 * time.Second
)

// An Entry is what one request of a tenant leaves behind.
type Entry struct {
	Records []abi.Record
	// Usage is by the name of the plugin that was called. The empty name has what was used outside calls.
	Usage map[string]Usage
	// Token is the id of a token whose last use is to be noted, or empty.
	Token string
	// isProbe marks an entry that only tests whether the journal can be written.
	isProbe bool
}

// A journal gives the entries that arrive during one commit the next commit between them.
type journal struct {
	mu    sync.Mutex
	light []*pendingEntry
	// heavy holds a queue for each tenant with large entries, and those take turns.
	heavy     [][]*pendingEntry
	isWriting bool

	lastSuccess, lastFailure time.Time
	failure                  error
}

type pendingEntry struct {
	tenant string
	entry  Entry
	// records are those that have not been in a commit yet.
	records []encodedRecord
	done    chan error
}

// Commit stores an entry, and returns once all of it is durable. No client's going away can cancel it.
// Its caller's limit on requests at once is what bounds the entries that wait.
func (s *Store) Commit(tenant string, entry Entry) error {
	pending := &pendingEntry{tenant: tenant, entry: entry, done: make(chan error, 1)}
	for _, record := range entry.Records {
		pending.records = append(pending.records, encodeRecord(record, false))
	}
	if isFirst := s.journal.enqueue(pending); isFirst {
		go s.writeJournal()
	}
	return <-pending.done
}

// enqueue reports whether the caller must start the writer.
func (j *journal) enqueue(pending *pendingEntry) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(pending.records) <= lightRecords {
		j.light = append(j.light, pending)
	} else {
		j.enqueueHeavy(pending)
	}
	wasWriting := j.isWriting
	j.isWriting = true
	return !wasWriting
}

func (j *journal) enqueueHeavy(pending *pendingEntry) {
	for i, queue := range j.heavy {
		if queue[0].tenant == pending.tenant {
			j.heavy[i] = append(queue, pending)
			return
		}
	}
	j.heavy = append(j.heavy, []*pendingEntry{pending})
}

// writeJournal commits until nothing waits.
func (s *Store) writeJournal() {
	for {
		next, completed := s.journal.nextBatch()
		if next == nil {
			return
		}
		err := unavailable(s.writeBatch(next))
		for _, pending := range append(completed, s.journal.noteOutcome(err)...) {
			pending.done <- err
		}
	}
}

// nextBatch returns what to commit next, and the entries that this completes. With nothing left, it returns nil.
func (j *journal) nextBatch() (next *batch, completed []*pendingEntry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.light)+len(j.heavy) == 0 {
		j.isWriting = false
		return nil, nil
	}
	next = new(batch)
	for _, pending := range j.light {
		pending.moveTo(next, lightRecords)
	}
	completed, j.light = j.light, nil

	for room := heavyRecordsPerCommit; room > 0 && len(j.heavy) > 0; {
		queue := j.heavy[0]
		j.heavy = j.heavy[1:]
		room -= queue[0].moveTo(next, room)
		if len(queue[0].records) == 0 {
			completed = append(completed, queue[0])
			queue = queue[1:]
		}
		if len(queue) > 0 {
			j.heavy = append(j.heavy, queue)
		}
	}
	return next, completed
}

// moveTo adds up to so many of an entry's records to a batch, and counts them. Its usage goes with the last.
func (p *pendingEntry) moveTo(next *batch, most int) int {
	count := min(most, len(p.records))
	for _, record := range p.records[:count] {
		next.addRecord(p.tenant, record)
	}
	p.records = p.records[count:]
	if len(p.records) > 0 {
		return count
	}
	now := time.Now()
	for plugin, used := range p.entry.Usage {
		next.addUsage(p.tenant, plugin, now, used)
	}
	if p.entry.isProbe {
		// SQLite would not write a row that has not changed.
		next.add("UPDATE journal_head SET probed = $1", now.UnixNano())
	}
	if p.entry.Token != "" {
		next.add(`INSERT INTO token_uses (token, stamp) SELECT id, $2 FROM tokens WHERE id = $1
			ON CONFLICT (token) DO UPDATE SET stamp = excluded.stamp`, p.entry.Token, now.UnixNano())
	}
	return count
}

// noteOutcome notes how a commit ended. After a failure it gives up the large entries, of which a part may be lost.
func (j *journal) noteOutcome(err error) (abandoned []*pendingEntry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err == nil {
		j.lastSuccess = time.Now()
		return nil
	}
	j.lastFailure, j.failure = time.Now(), err
	for _, queue := range j.heavy {
		abandoned = append(abandoned, queue...)
	}
	j.heavy = nil
	return abandoned
}

func (s *Store) writeBatch(next *batch) error {
	ctx, cancel := context.WithTimeout(context.Background(), commitTime)
	defer cancel()
	statements := next.statements()
	if s.isPostgres {
		// PostgreSQL runs the statements of one message as one transaction.
		text, args := asOneMessage(statements)
		_, err := s.commits.ExecContext(ctx, text, args...)
		return err
	}

	for _, each := range statements {
		if err := s.prepared.prepare(ctx, s.commits, each.text); err != nil {
			return err
		}
	}
	tx, err := s.commits.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails after a commit, as it should.
	for _, each := range statements {
		// These wait for nothing, and SQLite's driver would start a goroutine to watch a context for each.
		if _, err := tx.Stmt(s.prepared[each.text]).Exec(each.args...); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// preparedStatements holds the journal's few statements on SQLite, by their text. Only the writer uses it.
type preparedStatements map[string]*sql.Stmt

func (p *preparedStatements) prepare(ctx context.Context, db *sql.DB, text string) error {
	if (*p)[text] != nil {
		return nil
	}
	prepared, err := db.PrepareContext(ctx, text)
	if err != nil {
		return err
	}
	if *p == nil {
		*p = preparedStatements{}
	}
	(*p)[text] = prepared
	return nil
}

// probeJournal fails if the journal cannot be written. It commits only if no recent commit tells.
func (s *Store) probeJournal() error {
	j := &s.journal
	j.mu.Lock()
	lastSuccess, lastFailure, failure := j.lastSuccess, j.lastFailure, j.failure
	j.mu.Unlock()
	switch {
	case time.Since(lastFailure) < failureTime:
		return failure
	case time.Since(lastSuccess) < successTime:
		return nil
	}
	return s.Commit("", Entry{isProbe: true})
}
