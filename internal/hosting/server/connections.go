package server

import (
	"container/list"
	"context"
	"net"
	"net/http"
	"sync"
)

// connections keeps a listener open to newcomers. It is safe for concurrent use.
//
// Anyone can open connections and leave them idle or half used. So when there are
// too many, the one that has gone longest without an admitted request is closed.
type connections struct {
	most int

	mu   sync.Mutex
	open map[net.Conn]*connection
	// resting lists the connections with no admitted request, longest first.
	resting list.List
}

type connection struct {
	all  *connections
	conn net.Conn
	// inResting is its element of that list, or nil.
	inResting *list.Element
}

type connectionKey struct{}

func newConnections(most int) *connections {
	return &connections{most: most, open: map[net.Conn]*connection{}}
}

// add is an [http.Server]'s ConnContext.
func (all *connections) add(ctx context.Context, conn net.Conn) context.Context {
	all.mu.Lock()
	defer all.mu.Unlock()
	if longest := all.resting.Front(); longest != nil && len(all.open) >= all.most {
		victim := longest.Value.(*connection)
		all.forget(victim)
		victim.conn.Close()
	}
	c := &connection{all: all, conn: conn}
	c.inResting = all.resting.PushBack(c)
	all.open[conn] = c
	return context.WithValue(ctx, connectionKey{}, c)
}

// noteState is an [http.Server]'s ConnState.
func (all *connections) noteState(conn net.Conn, state http.ConnState) {
	if state != http.StateClosed && state != http.StateHijacked {
		return
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if c := all.open[conn]; c != nil {
		all.forget(c)
	}
}

// forget needs the lock.
func (all *connections) forget(c *connection) {
	c.stopResting()
	delete(all.open, c.conn)
}

// stopResting needs the lock.
func (c *connection) stopResting() {
	if c.inResting != nil {
		c.all.resting.Remove(c.inResting)
		c.inResting = nil
	}
}

// keepConnection keeps a request's connection from being closed for a newcomer, until done is called.
func keepConnection(ctx context.Context) (done func()) {
	c, isOverHTTP := ctx.Value(connectionKey{}).(*connection)
	if !isOverHTTP {
		return func() {}
	}
	all := c.all
	all.mu.Lock()
	defer all.mu.Unlock()
	c.stopResting()
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if all.open[c.conn] == c && c.inResting == nil {
			c.inResting = all.resting.PushBack(c)
		}
	}
}
