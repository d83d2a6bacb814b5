package store

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/local/auditlog"
)

const (
	// rowsPerInsert keeps a statement's parameters few, since SQLite's driver matches them by search.
	rowsPerInsert = 8
	// maxKeyBytes keeps a name well within the size of an entry of a PostgreSQL index.
	maxKeyBytes = 200
)

// A batch is what one commit writes to the journal's tables.
type batch struct {
	records []tenantRecord
	ledgers map[string]ledgerChange
	usage   map[usageKey]Usage
	// others are any further statements about those tables.
	others []statement
}

type statement struct {
	text string
	args []any
}

// An encodedRecord is an audit record as its rows hold it.
type encodedRecord struct {
	stamp                          int64
	isDenial, isChange, byOperator bool
	names                          []string
	json                           string
}

type tenantRecord struct {
	tenant string
	encodedRecord
}

type ledgerChange struct{ calls, cpuMicroseconds, records int64 }

type usageKey struct {
	tenant, plugin string
	hour           int64
}

func encodeRecord(record abi.Record, byOperator bool) encodedRecord {
	return encodedRecord{
		stamp:      toStamp(record.Time),
		isDenial:   record.Decision == abi.Denied,
		isChange:   record.Event == abi.EventChange || record.Event == abi.EventGrant || record.Event == abi.EventRevoke,
		byOperator: byOperator,
		names:      keysOf(record),
		json:       ToJSON(record),
	}
}

// keysOf returns the keys by which a record is found, each once.
func keysOf(record abi.Record) (keys []string) {
	for _, name := range auditlog.Names(record) {
		if key := keyOf(name); key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// keyOf returns a name in a form that no database refuses, since one refusal would fail a whole batch.
func keyOf(name string) string {
	if len(name) > maxKeyBytes {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	}
	return storable(name)
}

func (b *batch) isEmpty() bool { return len(b.ledgers)+len(b.others) == 0 }

func (b *batch) add(text string, args ...any) { b.others = append(b.others, statement{text, args}) }

func (b *batch) changeLedger(tenant string, by ledgerChange) {
	if b.ledgers == nil {
		b.ledgers = map[string]ledgerChange{}
	}
	sum := b.ledgers[tenant]
	sum.calls += by.calls
	sum.cpuMicroseconds += by.cpuMicroseconds
	sum.records += by.records
	b.ledgers[tenant] = sum
}

func (b *batch) addRecord(tenant string, record encodedRecord) {
	b.records = append(b.records, tenantRecord{tenant, record})
	change := ledgerChange{records: 1}
	if record.byOperator {
		change.records = 0
	}
	b.changeLedger(tenant, change)
}

func (b *batch) addUsage(tenant, plugin string, at time.Time, used Usage) {
	if b.usage == nil {
		b.usage = map[usageKey]Usage{}
	}
	hour := at.Truncate(time.Hour).Unix()
	for _, key := range []usageKey{{tenant, keyOf(plugin), hour}, {hour: hour}} {
		b.usage[key] = b.usage[key].Plus(used)
	}
	b.changeLedger(tenant, ledgerChange{calls: used.Calls, cpuMicroseconds: used.CPU.Microseconds()})
}

// statements returns the batch as SQL. The first takes the lock that all writers of these tables take.
func (b *batch) statements() []statement {
	all := []statement{{"UPDATE journal_head SET seq = seq + $1", []any{len(b.records)}}}
	all = append(all, b.others...)
	for tenant, by := range b.ledgers {
		if by != (ledgerChange{}) {
			all = append(all, statement{
				"UPDATE ledgers SET calls = calls + $2, cpu = cpu + $3, records = records + $4 WHERE tenant = $1",
				[]any{tenant, by.calls, by.cpuMicroseconds, by.records},
			})
		}
	}

	var records, names, usage [][]any
	for i, r := range b.records {
		beforeHead := len(b.records) - 1 - i
		records = append(records, []any{beforeHead, r.tenant, r.stamp, r.isDenial, r.isChange, r.byOperator, r.json})
		for _, name := range r.names {
			names = append(names, []any{beforeHead, r.tenant, name, r.isDenial, r.isChange})
		}
	}
	for key, u := range b.usage {
		usage = append(usage, []any{
			key.tenant, key.hour, key.plugin, u.Calls, u.Errors, u.Denials, u.CPU.Microseconds(), u.BytesIn, u.BytesOut,
		})
	}
	const numbered = "(SELECT seq FROM journal_head) - "
	return slices.Concat(all,
		inserts("records (seq, tenant, stamp, is_denial, is_change, by_operator, record)", numbered, records, ""),
		inserts("record_names (seq, tenant, name, is_denial, is_change)", numbered, names, ""),
		inserts("hourly_usage AS u (tenant, hour, plugin, calls, errors, denials, cpu, bytes_in, bytes_out)", "", usage,
			` ON CONFLICT (tenant, hour, plugin) DO UPDATE SET calls = u.calls + excluded.calls,
			errors = u.errors + excluded.errors, denials = u.denials + excluded.denials, cpu = u.cpu + excluded.cpu,
			bytes_in = u.bytes_in + excluded.bytes_in, bytes_out = u.bytes_out + excluded.bytes_out`))
}

// inserts returns the statements that insert some rows. The prefix is written before each row's first value.
func inserts(table, prefix string, rows [][]any, suffix string) (all []statement) {
	for chunk := range slices.Chunk(rows, rowsPerInsert) {
		var args arguments
		values := make([]string, len(chunk))
		for i, row := range chunk {
			values[i] = "(" + prefix + args.add(row...) + ")"
		}
		all = append(all, statement{"INSERT INTO " + table + " VALUES " + strings.Join(values, ", ") + suffix, args})
	}
	return all
}

// asOneMessage joins statements into one query of PostgreSQL's simple protocol, for which pgx quotes the arguments.
// The database reads all of it before it runs any, and runs it to the end without a word from us.
// So a server that freezes or loses its network can never be holding the journal's locks.
func asOneMessage(statements []statement) (string, []any) {
	var text strings.Builder
	args := []any{pgx.QueryExecModeSimpleProtocol}
	for _, each := range statements {
		earlierArgs := len(args) - 1
		pieces := strings.Split(each.text, "$")
		text.WriteString(pieces[0])
		for _, piece := range pieces[1:] {
			rest := strings.TrimLeft(piece, "0123456789")
			number, _ := strconv.Atoi(piece[:len(piece)-len(rest)]) // Our SQL has $ only before digits.
			text.WriteString("$" + strconv.Itoa(earlierArgs+number) + rest)
		}
		text.WriteString(";\n")
		args = append(args, each.args...)
	}
	return text.String(), args
}
