//go:build linux

package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/grotto-run/grotto/internal/testenv"
)

type server struct {
	*bench
	process    *exec.Cmd
	url, token string
}

var client = &http.Client{Transport: &http.Transport{DialContext: testenv.Dial, MaxIdleConnsPerHost: 64}}

func (b *bench) serve(args ...string) server {
	address := testenv.FreeAddress(b)
	process := b.command(grotto, append([]string{"serve", "--addr", address}, args...)...)
	testenv.Start(b, process, address)
	return server{bench: b, process: process, url: "http://" + address}
}

// workerd serves /v1/call/pN from the Nth of some workers.
func (b *bench) workerd(workers int) server {
	address := testenv.FreeAddress(b)
	var services, bindings string
	for i := range workers {
		services += fmt.Sprintf(`(name = "p%d", worker = (compatibilityDate = "2025-01-01", modules = [(name = "w", esModule = embed "workerd-plugin.js")])),`, i)
		bindings += fmt.Sprintf(`(name = "p%d", service = "p%[1]d"),`, i)
	}
	first := "p0"
	if workers > 1 {
		first = "router"
	}
	b.write("workerd.capnp", fmt.Sprintf(`using Workerd = import "/workerd/workerd.capnp";
		const config :Workerd.Config = (services = [%s (name = "router", worker = (compatibilityDate = "2025-01-01", bindings = [%s],
			modules = [(name = "w", esModule = embed "workerd-router.js")]))], sockets = [(name = "http", address = %q, http = (), service = %q)]);`,
		services, strings.TrimSuffix(bindings, ","), address, first))
	process := b.command(native("@cloudflare/workerd-*/bin/workerd"), "serve", "workerd.capnp")
	testenv.Start(b, process, address)
	return server{bench: b, process: process, url: "http://" + address}
}

// tenant adds one, with flags for its limits, and a package for each name and source.
func (s server) tenant(name string, limits string, packages ...string) server {
	s.token = s.run(grotto, "tenant", "add", name)
	s.run(grotto, append([]string{"tenant", "limits", name}, strings.Fields(limits)...)...)
	for i := 0; i < len(packages); i += 2 {
		testenv.Equal(s, s.do("PUT /v1/plugins/"+packages[i], string(testenv.Archive(map[string]string{"main.js": packages[i+1]})), io.Discard), 200)
	}
	return s
}

const unlimited = "--rate 1000000 --cpu-per-minute 1h"

func (s server) do(line, body string, reply io.Writer) (status int) {
	method, path, _ := strings.Cut(line, " ")
	req, _ := http.NewRequest(method, s.url+path, strings.NewReader(body))
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + s.token}}
	resp, err := client.Do(req)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	_, _ = io.Copy(reply, resp.Body)
	return resp.StatusCode
}

func (s server) call(plugin string) int {
	return s.do("POST /v1/call/"+plugin, `{"args": ["q"]}`, io.Discard)
}

func (s server) wrk(plugin string, connections, seconds int) *exec.Cmd {
	return s.command("wrk", "-t1", fmt.Sprint("-c", connections), fmt.Sprintf("-d%ds", seconds), "-s", "post.lua", "-H", "Authorization: Bearer "+s.token, s.url+"/v1/call/"+plugin)
}

func (s server) proc(file string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.process.Process.Pid, file))
	testenv.OK(s, err)
	return string(text)
}

func (s server) residentKiB() float64 { return s.numberIn(s.proc("status"), `VmRSS:\s+(\d+)`) }

// load runs wrk, and returns the requests served in a second and the server's CPU time for each, in microseconds.
func (s server) load(wrk *exec.Cmd) (rate, cpu float64) {
	var report []byte
	ms := s.cpuMs(s.process.Process.Pid, func() {
		var err error
		report, err = wrk.Output()
		testenv.OK(s, err)
	})
	testenv.Lacks(s, string(report), "Non-2xx", "Socket errors")
	return s.numberIn(string(report), `Requests/sec:\s+([\d.]+)`), ms * 1000 / s.numberIn(string(report), `(\d+) requests in`)
}

func BenchmarkServe(tb *testing.B) {
	b := newBench(tb)
	b.install("p0", oneLine("p0"))
	servers := []server{b.workerd(1), b.serve(), b.serve("--multi-tenant").tenant("t", unlimited, "p0", oneLine("p0"))}
	var rates, cpu [3][]float64
	var healthCPU []float64
	for range 5 {
		for i, s := range servers {
			testenv.Equal(b, s.call("p0"), 200)
			rate, each := s.load(s.wrk("p0", 16, 3))
			rates[i], cpu[i] = append(rates[i], rate), append(cpu[i], each)
		}
		_, each := servers[1].load(b.command("wrk", "-t1", "-c16", "-d1s", servers[1].url+"/health"))
		healthCPU = append(healthCPU, each)
	}
	compare("calls served, with the audit log", median(rates[1]), median(rates[0]), "/s", "workerd", ">= 1")
	compare("the same for a tenant, with SQLite", median(rates[2]), median(rates[0]), "/s", "workerd", ">= 0.7")
	fmt.Printf("  CPU time for a request: workerd %.0f µs; grotto %.0f, for a tenant %.0f, and for /health %.0f\n",
		median(cpu[0]), median(cpu[1]), median(cpu[2]), median(healthCPU))
}

func BenchmarkIdleMemory(tb *testing.B) {
	const count = 2000
	resident := func(packages int, start func(*bench) server) float64 {
		s := start(newBench(tb))
		for i := range packages {
			testenv.Equal(tb, s.call(fmt.Sprint("p", i)), 200)
		}
		defer s.process.Process.Kill() //nolint:errcheck // It is killed again later.
		return s.residentKiB()
	}
	each := func(start func(b *bench, packages int) server) float64 {
		return (resident(count, func(b *bench) server { return start(b, count) }) - resident(1, func(b *bench) server { return start(b, 1) })) / (count - 1)
	}
	ours := each(func(b *bench, packages int) server {
		for i := range packages {
			b.install(fmt.Sprint("p", i), oneLine(fmt.Sprint("p", i)))
		}
		b.run(grotto, "plugin", "list") // Or the engine's compiler would be in both figures.
		return b.serve()
	})
	compare("memory of an idle package, at 2,000", ours, each((*bench).workerd), "KiB", "a workerd worker", "<= 0.25")
}

func BenchmarkTenants(tb *testing.B) {
	compareTenants(tb, "ten times the tenants")
	compareTenants(tb, "the same, with room for few idle", "--memory-budget", "256MiB")
}

func compareTenants(tb *testing.B, what string, flags ...string) {
	var took, resident [2]float64
	for i, count := range []int{30, 300} {
		s := newBench(tb).serve(append(flags, "--multi-tenant")...)
		var tenants []server
		for t := range count {
			tenants = append(tenants, s.tenant(fmt.Sprint("t", t), "", "p", oneLine("p")))
		}
		took[i] = inTurn(9, func() {
			time.Sleep(time.Second) // Each call then checks its token afresh.
			for _, tenant := range tenants {
				testenv.Equal(tb, tenant.call("p"), 200)
			}
		})[0] - 1000
		resident[i] = s.residentKiB() / 1024
	}
	compare(what+": a call of each", took[1], took[0], "ms", "at 30", "<= 12")
	compare(what+": memory", resident[1], resident[0], "MiB", "at 30", "<= 12")
}
