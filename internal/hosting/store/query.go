package store

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// queryTime bounds a query, with its wait for a connection.
const queryTime = 5 * time.Second

// A querier is a pool of connections, or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// queryAll returns a value for each row of a query. fields says where in a value the columns go.
func queryAll[T any](ctx context.Context, db querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	if _, isPool := db.(*sql.DB); isPool {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, queryTime)
		defer cancel()
	}
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, unavailable(err)
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var value T
		if err := rows.Scan(fields(&value)...); err != nil {
			return nil, unavailable(err)
		}
		all = append(all, value)
	}
	return all, unavailable(rows.Err())
}

// queryOne is queryAll for a query that has at most one row. It returns nil if there is none.
func queryOne[T any](ctx context.Context, db querier, fields func(*T) []any, query string, args ...any) (*T, error) {
	all, err := queryAll(ctx, db, fields, query, args...)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	return &all[0], nil
}

// queryNumber returns the one number that a query gives, or 0 if it has no row.
func queryNumber(ctx context.Context, db querier, query string, args ...any) (int64, error) {
	number, err := queryOne(ctx, db, oneColumn[int64], query, args...)
	if number == nil {
		return 0, err
	}
	return *number, nil
}

func oneColumn[T any](value *T) []any { return []any{value} }

// arguments gathers those of a statement that is built from parts.
type arguments []any

// add appends values, and returns their placeholders with commas between.
func (a *arguments) add(values ...any) string {
	placeholders := make([]string, len(values))
	for i, value := range values {
		*a = append(*a, value)
		placeholders[i] = "$" + strconv.Itoa(len(*a))
	}
	return strings.Join(placeholders, ", ")
}

// cutPage cuts rows that were read with a limit of one more, and returns the key of the last if there are more.
func cutPage[T any](rows []T, limit int, key func(T) string) (page []T, next string) {
	if len(rows) <= limit {
		return rows, ""
	}
	return rows[:limit], key(rows[limit-1])
}

// storable returns text that both databases accept. PostgreSQL refuses NUL and invalid UTF-8.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// asJSON scans a column of JSON text.
type asJSON struct{ into any }

func (j asJSON) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), j.into, jsontext.AllowDuplicateNames(true))
}

// ToJSON returns plain data as it is stored: in a fixed order, and without its zero fields.
func ToJSON(value any) string {
	// What is stored is plain data, and invalid UTF-8 is replaced, so this cannot fail.
	text, _ := json.Marshal(value,
		json.Deterministic(true), json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true))
	return string(text)
}

// asTime scans a column of nanoseconds since 1970, in which 0 is the zero time.
type asTime struct{ into *time.Time }

func (t asTime) Scan(column any) error {
	if stamp, _ := column.(int64); stamp != 0 {
		*t.into = time.Unix(0, stamp).UTC()
	}
	return nil
}

func toStamp(moment time.Time) int64 {
	if moment.IsZero() {
		return 0
	}
	return moment.UnixNano()
}
