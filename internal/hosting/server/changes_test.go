package server

import (
	"fmt"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

func TestConfigsRecordHasNoValues(t *testing.T) {
	h := newHost(t, "")
	const config = `{"headers": {"wiki.example.com": {"Cookie": "session=hush"}}, "variables": [{"name": "KEY", "value": "hush"}]}`
	h.tenant("acme").expect("PUT /v1/config", config, 200)
	records := fmt.Sprint(h.records("tenant=acme"))
	testenv.Holds(t, records, "config.set", "wiki.example.com", "Cookie", "KEY")
	testenv.Lacks(t, records, "hush")
}

func TestClearingTheCacheIsAudited(t *testing.T) {
	h := newHost(t, "")
	c := h.tenant("acme")
	c.expect("POST /v1/cache", `{"stats": true}`, 200)
	testenv.Lacks(t, fmt.Sprint(h.records("tenant=acme")), "cache.clear")
	c.expect("POST /v1/cache", `{"clear": true}`, 200)
	testenv.Holds(t, fmt.Sprint(h.records("tenant=acme")), "cache.clear")
}
