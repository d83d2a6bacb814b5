package account

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/grotto-run/grotto/internal/hosting/store"
)

// hashesPerQuery bounds the tokens that one query looks up.
const hashesPerQuery = 200

// A lookupQueue asks the database about tokens, with one query for all that arrive during the query before.
// So it takes one connection however many tokens come, and a flood of made-up ones refuses no real one.
type lookupQueue struct {
	query func(ctx context.Context, hashes []string) ([]store.Bearer, error)

	mu sync.Mutex
	// waiting holds the groups that have not been asked about yet, oldest first.
	waiting  []*lookupGroup
	isAsking bool
}

type lookupGroup struct {
	// bearers has a key for each hash to look up. Once done is closed, it has a value for each that was found.
	bearers map[string]*store.Bearer
	began   time.Time
	err     error
	done    chan struct{}
}

// find returns the bearer of a token's hash, or nil, as of the time that it also returns.
func (q *lookupQueue) find(hash string) (*store.Bearer, time.Time, error) {
	q.mu.Lock()
	if len(q.waiting) == 0 || len(q.waiting[len(q.waiting)-1].bearers) == hashesPerQuery {
		q.waiting = append(q.waiting, &lookupGroup{bearers: map[string]*store.Bearer{}, done: make(chan struct{})})
	}
	group := q.waiting[len(q.waiting)-1]
	group.bearers[hash] = nil
	if !q.isAsking {
		q.isAsking = true
		go q.askUntilEmpty()
	}
	q.mu.Unlock()

	<-group.done
	return group.bearers[hash], group.began, group.err
}

func (q *lookupQueue) askUntilEmpty() {
	for group := q.next(); group != nil; group = q.next() {
		group.began = time.Now()
		var found []store.Bearer
		found, group.err = q.query(context.Background(), slices.Collect(maps.Keys(group.bearers)))
		for _, bearer := range found {
			group.bearers[bearer.Hash] = &bearer
		}
		close(group.done)
	}
}

func (q *lookupQueue) next() *lookupGroup {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.isAsking = false
		return nil
	}
	group := q.waiting[0]
	q.waiting = q.waiting[1:]
	return group
}
