//go:build linux

package faults

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

var client = &http.Client{Transport: &http.Transport{DialContext: testenv.Dial, MaxIdleConnsPerHost: 16}}

// A load is the requests of a cluster's tenants, and what the servers have acknowledged.
type load struct {
	tenants []*tenant
	serial  atomic.Int64

	// mu guards the rest, and the tenants' lists.
	mu       sync.Mutex
	fault    string
	answers  map[answer]int
	statuses map[int]int
}

// An answer is a kind of request that a server has served, or "refusal".
type answer struct {
	server *server
	kind   string
}

// A tenant is served by both servers. Its lists hold what they have acknowledged.
type tenant struct {
	token                    string
	callIDs, uploads, grants []string
}

func (l *load) setFault(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fault = name
}

func (l *load) add(list *[]string, item string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*list = append(*list, item)
}

// startLoad has each tenant call, upload and grant through each server, until stop is called.
func (c *cluster) startLoad() (stop func()) {
	c.answers, c.statuses, c.fault = map[answer]int{}, map[int]int{}, "nothing"
	for _, name := range []string{"first", "second"} {
		t := &tenant{token: run(c, c.grotto("tenant", "add", name))}
		run(c, c.grotto("tenant", "limits", name, "--rate", "1000", "--cpu-per-minute", "1h"))
		c.tenants = append(c.tenants, t)
		await(c, "a package is stored", func() bool { return c.servers[0].upload(t, "popular") })
	}
	ctx, cancel := context.WithCancel(c.Context())
	var clients sync.WaitGroup
	repeat := func(pause time.Duration, requests func()) {
		clients.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(pause) {
				requests()
			}
		})
	}
	for _, s := range c.servers {
		for _, t := range c.tenants {
			for range 2 {
				repeat(40*time.Millisecond, func() { s.call(t, "popular") })
			}
			repeat(300*time.Millisecond, func() {
				name := fmt.Sprint("p", c.serial.Add(1))
				if s.upload(t, name) {
					s.grant(t, name)
					s.call(t, name)
				}
			})
		}
	}
	stop = func() {
		cancel()
		clients.Wait()
	}
	// If the test gives up, a frozen server must not keep its clients waiting.
	c.Cleanup(func() {
		for _, s := range c.servers {
			s.lives.Store(0)
			_ = s.process.Process.Kill()
		}
		stop()
	})
	return stop
}

// await is [testenv.Eventually] with time for a server to compile its engine again, on an overloaded machine.
func await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// awaitAnswers waits until a server has given some more answers of each kind.
func (c *cluster) awaitAnswers(s *server, kinds ...string) {
	c.Helper()
	count := func(kind string) int {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.answers[answer{s, kind}]
	}
	// A few requests may have been served before the fault, with their answers still on the way.
	wanted := map[string]int{}
	for _, kind := range kinds {
		wanted[kind] = count(kind) + 3
		if kind == "call" {
			wanted[kind] += 20
		}
	}
	for _, kind := range kinds {
		what := fmt.Sprintf("%s gives more answers of the kind %q, after %s", s.address, kind, c.fault)
		await(c, what, func() bool { return count(kind) >= wanted[kind] })
	}
}

// request returns a server's reply, and whether it succeeded. It may fail only with
// a 429 or a 503, or else with no answer because the server was killed.
func (s *server) request(t *tenant, kind, line, body, id string) (reply string, isServed bool) {
	method, path, _ := strings.Cut(line, " ")
	req, _ := http.NewRequest(method, "http://"+s.address+path, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+t.token)
	req.Header.Set("X-Request-Id", id)
	life := s.lives.Load()
	status, reply := send(req)
	wasKilled := life%2 == 0 || s.lives.Load() != life

	s.mu.Lock()
	defer s.mu.Unlock()
	s.statuses[status]++
	switch {
	case status == http.StatusOK:
		s.answers[answer{s, kind}]++
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		s.answers[answer{s, "refusal"}]++
	case status == 0 && wasKilled:
	case s.statuses[status] <= 3 || !s.Failed():
		s.Errorf("after %s, %s on %s gave %d: %.400s", s.fault, line, s.address, status, reply)
	}
	return reply, status == http.StatusOK
}

// send returns status 0 if there was no whole answer.
func send(req *http.Request) (status int, reply string) {
	resp, err := client.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return 0, err.Error()
	}
	return resp.StatusCode, string(data)
}

func (s *server) call(t *tenant, name string) bool {
	id := fmt.Sprint("call-", s.serial.Add(1))
	reply, isServed := s.request(t, "call", "POST /v1/call/"+name, `{"args": ["`+id+`"]}`, id)
	if isServed {
		testenv.Holds(s, reply, `"`+name+` got `+id+`"`)
		s.add(&t.callIDs, id)
	}
	return isServed
}

func (s *server) upload(t *tenant, name string) bool {
	source := testenv.Plugin(name, abi.KindSearch, `return "`+name+` got " + input`)
	archive := testenv.Archive(map[string]string{"main.js": source})
	_, isServed := s.request(t, "upload", "PUT /v1/plugins/"+name, string(archive), "")
	if isServed {
		s.add(&t.uploads, name)
	}
	return isServed
}

func (s *server) grant(t *tenant, name string) {
	body := `{"permissions": {"net": ["` + name + `.example.com"]}}`
	if _, isServed := s.request(t, "grant", "POST /v1/plugins/"+name+"/grant", body, ""); isServed {
		s.add(&t.grants, name)
	}
}

// read gets a path, and tries again while it is refused.
func (s *server) read(t *tenant, path string) (reply string) {
	await(s, "GET "+path+" is served", func() (isServed bool) {
		reply, isServed = s.request(t, "read", "GET "+path, "", "")
		return isServed
	})
	return reply
}

// checkNothingIsLost asks a server for every package, grant and record of a call that either server acknowledged.
func (c *cluster) checkNothingIsLost(s *server) {
	// A change made through the other server holds within a second.
	time.Sleep(time.Second)
	for _, t := range c.tenants {
		listing := s.read(t, "/v1/plugins")
		for _, name := range t.uploads {
			testenv.Holds(c, listing, `"name":"`+name+`"`)
			await(c, name+" can be called", func() bool { return s.call(t, name) })
		}
		for _, name := range t.grants {
			testenv.Holds(c, listing, `"`+name+`.example.com"`)
		}
		isRecorded := s.recordedCalls(t)
		for _, id := range t.callIDs {
			if !isRecorded[id] {
				c.Fatalf("%s was answered, and has no record among the %d there are", id, len(isRecorded))
			}
		}
	}
}

// recordedCalls returns the request ids of a tenant's records of calls.
func (s *server) recordedCalls(t *tenant) map[string]bool {
	ids := map[string]bool{}
	for path := "/v1/audit?limit=1000"; ; {
		var page struct {
			Records []abi.Record `json:"records"`
			Next    string       `json:"next"`
		}
		testenv.OK(s, json.Unmarshal([]byte(s.read(t, path)), &page))
		for _, record := range page.Records {
			if record.Event == abi.EventCall {
				ids[record.RequestID] = true
			}
		}
		if page.Next == "" {
			return ids
		}
		path = "/v1/audit?limit=1000&before=" + page.Next
	}
}
