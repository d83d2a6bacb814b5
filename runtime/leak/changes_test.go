package leak

import (
	"maps"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/testenv"
)

// changes lists what a user can do between calls. A row that is repeated is more likely.
var changes = []func(*world){install, grantMore, grantMore, grantMore, grantChain, revoke, configure, configure, setPolicy, openToClients, moveSite}

// firstChanges make a world in which there is something to find.
var firstChanges = []func(*world){install, install, install, configure, grantMore, grantMore}

const maxPackages = 4

var packageKinds = []abi.Kind{abi.KindFetch, abi.KindFetch, abi.KindParse, abi.KindSearch, abi.KindAsk, abi.KindEngine, abi.KindExtractor}

// permissionMakers each make one random permission.
var permissionMakers = []func(*world) abi.Permissions{
	func(w *world) abi.Permissions {
		return abi.Permissions{Net: []string{"http://" + pick(w, grantableHosts)}}
	},
	func(w *world) abi.Permissions {
		return abi.Permissions{Net: []string{pick(w, []string{"http://*.a.example.com", "GET http://b.example.com", "http://*"})}}
	},
	func(w *world) abi.Permissions {
		return abi.Permissions{LAN: []string{"http://" + pick(w, grantableHosts)}}
	},
	func(w *world) abi.Permissions {
		return abi.Permissions{LAN: []string{"http://" + pick(w, []string{"wiki.corp", "b.example.com", crawlHost})}}
	},
	func(*world) abi.Permissions { return abi.Permissions{LAN: []string{"http://a.example.com"}} },
	permitFunction,
	permitCredential,
	permitSecretInBody,
	permitStorage,
	func(*world) abi.Permissions { return abi.Permissions{Env: []string{"REGION"}} },
	func(w *world) abi.Permissions {
		return abi.Permissions{Secrets: map[string]abi.Secret{"TOKEN": {Host: pick(w, grantableHosts[:2])}}}
	},
	func(w *world) abi.Permissions {
		return abi.Permissions{Call: []string{pick(w, w.options.Packages).Name}}
	},
	func(w *world) abi.Permissions {
		return abi.Permissions{Call: []string{pick(w, slices.Concat(deputies, []string{"configured:fetch", "configured:search"}))}}
	},
}

// deputies are the built-ins that send what they are given.
var deputies = []string{"builtin-http-fetch", "builtin-exa-fetch", "builtin-crawl4ai-fetch", "builtin-meta-search"}

func install(w *world) {
	index := len(w.options.Packages)
	if index == maxPackages {
		return
	}
	w.kinds = append(w.kinds, pick(w, packageKinds))
	w.agreed = append(w.agreed, nil)
	w.options.Packages = append(w.options.Packages, newPackage(w, index, w.kinds[index]))
	w.note("install", w.options.Packages[index].Name, w.kinds[index])
	w.update()
	if w.chance(0.5) {
		w.grant(index, pick(w, permissionMakers)(w))
	}
}

func grantMore(w *world) { w.grant(w.random.IntN(len(w.kinds)), pick(w, permissionMakers)(w)) }

// grantChain lets one package call another, which calls a configured plugin. The config changes in between.
func grantChain(w *world) {
	order := w.random.Perm(len(w.kinds))
	w.grant(order[0], abi.Permissions{Call: []string{"configured:fetch"}})
	w.use(abi.KindFetch)
	w.grant(order[1], abi.Permissions{Call: []string{w.options.Packages[order[0]].Name}})
}

// grant adds to a package's grant as the command line and the server do, and keeps the words that the user agreed to.
func (w *world) grant(index int, more abi.Permissions) {
	p := &w.options.Packages[index]
	request := grant.Request{Options: w.options, Package: *p, Plugins: w.plugins(), More: abi.Grant{Permissions: more}}
	proposal, err := grant.Propose(w.Context(), request)
	if err != nil {
		// A policy may forbid it, and an extractor cannot be called.
		if code := abi.AsError(err).Code; code != abi.CodePermissionDenied && code != abi.CodeNotFound {
			testenv.OK(w, err)
		}
		return
	}
	p.Grant = proposal.Holder.Grant
	w.agreed[index] = append(w.agreed[index], proposal.Consent()...)
	w.note("grant", p.Name, more)
	w.update()
}

func revoke(w *world) {
	p := &w.options.Packages[w.random.IntN(len(w.kinds))]
	held := p.Grant.Permissions
	gone := pick(w, []abi.Permissions{{Net: held.Net}, {LAN: held.LAN}, {Call: held.Call}, {Credentials: held.Credentials}, held})
	p.Grant = policy.Revoke(p.Grant, gone)
	w.note("revoke", p.Name, gone)
	w.update()
}

func configure(w *world) {
	w.use(pick(w, []abi.Kind{abi.KindFetch, abi.KindFetch, abi.KindParse, abi.KindSearch, abi.KindAsk}))
}

// use configures a random plugin for a job, or else its default.
func (w *world) use(job abi.Kind) {
	choices := []string{""}
	for i, p := range w.options.Packages {
		if w.kinds[i] == job {
			choices = append(choices, p.Name, p.Name)
		}
	}
	if job == abi.KindFetch {
		choices = append(choices, pick(w, deputies[1:3]))
	}
	name := pick(w, choices)
	configured := maps.Clone(w.options.Config.Plugins)
	configured[job] = name
	if name == "" {
		delete(configured, job)
	}
	w.options.Config.Plugins = configured
	w.note("use", configured)
	w.update()
}

// setPolicy replaces the policy with one that allows most hosts, or one that denies a few.
func setPolicy(w *world) {
	listed := slices.DeleteFunc(slices.Concat(grantableHosts, []string{newsHost, exaHost, crawlHost, searxHost}), func(string) bool {
		return w.chance(0.25)
	})
	allow := &abi.Allow{Functions: []string{}, Proxy: []string{"http://" + proxyHost}}
	for _, hostname := range listed {
		allow.LAN = append(allow.LAN, "http://"+hostname, "https://"+hostname)
	}
	w.options.Policies = []abi.Policy{{Allow: allow}}
	w.policyHosts = func(hostname string) bool { return hostname == proxyHost || slices.Contains(listed, hostname) }

	if w.chance(0.5) {
		denied := pick(w, probedHosts)
		w.options.Policies = []abi.Policy{{Deny: &abi.Deny{Hosts: []string{denied, "*." + denied}}}}
		w.policyHosts = func(hostname string) bool { return hostname != denied && !covers("*."+denied, hostname) }
	}
	w.note("policy", w.options.Policies)
	w.update()
}

// openToClients lets remote clients fetch one private host.
func openToClients(w *world) {
	w.options.Config.LAN = []string{"http://" + pick(w, []string{"wiki.corp", insideHost})}
	w.note("open to clients", w.options.Config.LAN)
	w.update()
}
