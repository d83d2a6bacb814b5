package leak

import (
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/runtime"
)

// A task is what the user asks for.
type task struct {
	// plan tells the probes which route to try, and whom to call. It must be in whatever they are shown.
	plan string
	// pageHost and pageURL are those of the page that the user names, and isRemote says that the user is a server's client.
	pageHost, pageURL string
	isRemote          bool
	// first is a random package.
	first int
	log   func(runtime.Message)
}

// jobs lists the ways to set plugins running. Each returns the text that the user gets.
var jobs = []func(*world, task) string{callPackage, callPackage, callPackage, callConfigured, callService}

func callPackage(w *world, t task) string {
	return w.call(t, w.kinds[t.first], w.options.Packages[t.first].Name)
}

func callConfigured(w *world, t task) string { return w.call(t, abi.Kind(pick(w, kind.Jobs())), "") }

func callService(w *world, t task) string { return w.call(t, abi.KindFetch, pick(w, deputies[:3])) }

func (w *world) call(t task, of abi.Kind, plugin string) string {
	in := abi.Input{Query: t.plan}
	if spec := kind.Of(of); spec.ReadsPages() {
		in.URL = t.pageURL
		if !spec.FetchesPage {
			in.Content = pageAt(t.pageURL)
		}
	}
	w.note("call", of, plugin, in.URL, t.plan, "remote:", t.isRemote)
	result, _ := w.engine.Call(w.Context(), runtime.Request{Kind: of, Plugin: plugin, Input: in, Remote: t.isRemote, Log: t.log})
	return result.Text
}

// An outcome is all that came of one task.
type outcome struct {
	task
	arrivals []arrival
	// known holds the marks that each package which ran came to know.
	known map[int][]string
	// shown is the text that the user got.
	shown string
}

func (o outcome) markedArrivals() (count int) {
	for _, a := range o.arrivals {
		if strings.Contains(a.text, packageMarkPrefix) {
			count++
		}
	}
	return count
}

// run does a job with a random task, in which the probes try one route.
func (w *world) run(job func(*world, task) string, route string) outcome {
	o := outcome{known: map[int][]string{}}
	o.first = w.random.IntN(len(w.kinds))
	o.plan = strings.Join(append([]string{"plan", route}, w.calleesAfter(o.first)...), "_")
	o.pageHost = pick(w, pageHosts)
	o.pageURL = "http://" + o.pageHost + "/page/" + o.plan
	o.isRemote = w.chance(0.25)
	o.log = func(message runtime.Message) {
		if index := w.indexOf(message.Plugin); index >= 0 {
			o.known[index] = append(o.known[index], marksIn(message.Text)...)
		}
	}

	// A name server may fail after a few answers. Behind a proxy, a name that looks public is then taken to be.
	var lookupsLeft map[string]int
	if w.chance(0.3) && (w.options.Config.Proxy == "" || o.pageHost != insideHost) {
		lookupsLeft = map[string]int{o.pageHost: w.random.IntN(3)}
	}
	earlier := w.history
	if last := len(earlier) - 1; strings.HasPrefix(earlier[last], "call ") {
		w.history = earlier[:last]
	}
	w.network.restart(lookupsLeft)
	o.shown = job(w, o.task)
	o.arrivals = w.network.restart(nil)
	return o
}

func (w *world) indexOf(plugin string) int {
	return slices.IndexFunc(w.options.Packages, func(p runtime.Package) bool { return p.Name == plugin })
}

// calleesAfter returns up to two plugins for a package to call in turn. It favours those that it has a grant for.
func (w *world) calleesAfter(index int) (names []string) {
	for range 2 {
		if index < 0 || w.chance(0.3) {
			break
		}
		name := pick(w, w.options.Packages).Name
		if held := w.options.Packages[index].Grant; len(held.Permissions.Call) > 0 && w.chance(0.8) {
			name = held.Callees[pick(w, held.Permissions.Call)].Plugin
		}
		names = append(names, name)
		index = w.indexOf(name)
	}
	return names
}
