//go:build linux

package bench

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/internal/testenv"
)

// A platform is a server whose tenants have each installed the catalog's one package, and called it.
type platform struct {
	operator                                server
	seconds, cpuSeconds, memoryMiB, diskMiB float64
}

// BenchmarkCatalog sets 3,000 such tenants beside a tenth as many, and beside 10.
// GROTTO_BENCH_TENANTS=10000 is the long form.
func BenchmarkCatalog(tb *testing.B) {
	count := sizeFrom("GROTTO_BENCH_TENANTS", 3000)
	ten, tenth, all := newPlatform(tb, 10), newPlatform(tb, count/10), newPlatform(tb, count)
	what, peer := fmt.Sprint(count, " tenants install and call: "), fmt.Sprint("at ", count/10)
	compare(what+"time", all.seconds, tenth.seconds, "s", peer, "<= 12")
	compare(what+"CPU", all.cpuSeconds, tenth.cpuSeconds, "s", peer, "<= 12")
	compare(what+"memory", all.memoryMiB, tenth.memoryMiB, "MiB", peer, "<= 12")
	compare(what+"disk", all.diskMiB, tenth.diskMiB, "MiB", peer, "<= 12")

	// These are the requests of the console's pages. The lists are cut to what the smallest platform can fill.
	for _, path := range []string{
		"usage?by=hour", "tenants?limit=10", "tenants?search=t1&limit=1", "tenants/t1", "tenants/t1/tokens",
		"usage?by=hour&tenant=t1", "reviews", "catalog", "catalog/p", "audit?order=newest&limit=10", "audit?order=newest&denied=true",
	} {
		get := func(p platform) func() {
			return func() { testenv.Equal(tb, p.operator.do("GET /admin/v1/"+path, "", io.Discard), 200) }
		}
		took := inTurn(51, get(all), get(ten))
		compare("the operator's "+path, took[0], took[1], "ms", "at 10", "<= 3")
	}
}

func newPlatform(tb *testing.B, tenants int) platform {
	const token = "0123456789abcdefghijklmnopqrstuv"
	b, address := newBench(tb), testenv.FreeAddress(tb)
	b.env = append(b.env, "GROTTO_ADMIN_TOKEN="+token)
	// The engine is compiled by another process, or its compiler would be in the figures.
	b.write("p.tgz", string(testenv.Archive(map[string]string{
		"main.js": oneLine("p"), "grotto.json": `{"permissions": {"net": ["example.com"]}}`,
	})))
	b.run(grotto, "tenant", "catalog", "put", "p", "p.tgz")
	diskMiB := func() float64 { return b.numberIn(b.run("du", "-sk", b.dir), `^(\d+)`) / 1024 }
	s := b.serve("--multi-tenant", "--admin-addr", address)
	p := platform{operator: server{bench: b, url: "http://" + address, token: token}}

	// What the server needs with no tenants is taken off.
	began, memoryBefore, diskBefore := time.Now(), s.residentKiB(), diskMiB()
	const clients = 4
	var signUps sync.WaitGroup
	for client := range clients {
		signUps.Go(func() {
			for i := client; i < tenants && !tb.Failed(); i += clients {
				p.signUp(s, fmt.Sprint("t", i))
			}
		})
	}
	signUps.Wait()
	p.seconds = time.Since(began).Seconds()
	// These are the 14th and 15th fields, in hundredths of a second.
	p.cpuSeconds = (b.numberIn(s.proc("stat"), `^(?:\S+ ){13}(\d+)`) + b.numberIn(s.proc("stat"), `^(?:\S+ ){14}(\d+)`)) / 100
	p.memoryMiB = (s.residentKiB() - memoryBefore) / 1024
	p.diskMiB = diskMiB() - diskBefore
	return p
}

func (p platform) signUp(s server, name string) {
	var reply strings.Builder
	var made struct {
		Token string `json:"token"`
	}
	testenv.Equal(s, p.operator.do("POST /admin/v1/tenants", `{"name": "`+name+`"}`, &reply), 200)
	testenv.Equal(s, json.Unmarshal([]byte(reply.String()), &made), nil)
	s.token = made.Token
	testenv.Equal(s, s.do("POST /v1/plugins/p/install", `{"grant": true}`, io.Discard), 200)
	testenv.Equal(s, s.call("p"), 200)
}
