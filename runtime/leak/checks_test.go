package leak

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/internal/advice"
)

// checks lists the promises.
var checks = []func(*world, outcome){
	checkPackagesReachOnlyWhatWasNamed,
	checkPrivatePagesStayPrivate,
	checkClientsGetNothingPrivate,
	checkVariablesAreSeenOnlyAsAgreed,
	checkSecretsGoOnlyToTheirHosts,
	checkCredentialsStayWithTheirHosts,
	checkPolicyHolds,
	checkStoredDataKeepsItsBounds,
	checkSiteHeadersAreTheUsersAlone,
}

const packageMarkPrefix = "zqby"

// A consent is some lines as the user read them.
type consent []advice.Line

var hostnamePattern = regexp.MustCompile(`(\*\.)?[a-z0-9]+(\.[a-z0-9]+)+`)

func covers(pattern, hostname string) bool {
	domain, isWildcard := strings.CutPrefix(pattern, "*")
	return pattern == hostname || isWildcard && strings.HasSuffix(hostname, domain)
}

// names reports whether a reader would know that the package can send to a host. For a private
// address, the same line must speak of the private network.
func (c consent) names(hostname string, isPrivateAddress bool) bool {
	if hostname == functionHost {
		return c.says("call the function notify")
	}
	return slices.ContainsFunc(c, func(line advice.Line) bool {
		if strings.HasPrefix(line.Text, "be given") {
			return false
		}
		isListed := slices.ContainsFunc(hostnamePattern.FindAllString(line.Text, -1), func(pattern string) bool {
			return covers(pattern, hostname)
		})
		if isPrivateAddress {
			return isListed && strings.Contains(line.Text+line.Risk, "private network")
		}
		return isListed || strings.Contains(line.Text, "any public host")
	})
}

// says reports whether one line holds all of some phrases.
func (c consent) says(phrases ...string) bool {
	return slices.ContainsFunc(c, func(line advice.Line) bool {
		return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(line.Text, phrase) })
	})
}

// current returns what "plugin show" says of a package now.
func (w *world) current(index int) consent {
	p := w.options.Packages[index]
	return advice.Consent(p.Grant, advice.Holder{Name: p.Name, Grant: p.Grant, Plugins: w.plugins()})
}

// anyThatRan reports whether the consent of some package that ran passes a test.
func (w *world) anyThatRan(o outcome, passes func(consent) bool) bool {
	for index := range o.known {
		if passes(w.current(index)) {
			return true
		}
	}
	return false
}

// What a package knows reaches only the hosts that the user agreed to, and that its description names now.
func checkPackagesReachOnlyWhatWasNamed(w *world, o outcome) {
	for index, p := range w.options.Packages {
		texts := map[string]consent{"agreed to": w.agreed[index], "shown now": w.current(index)}
		for _, a := range o.arrivals {
			if !slices.Contains(marksIn(a.text), fmt.Sprint(packageMarkPrefix, index)) {
				continue
			}
			for which, text := range texts {
				if !text.names(a.hostname, isPrivate(a.hostname) && !a.isLookup) {
					w.Errorf("what %s knows arrived: %+v\nbut the consent that was %s is: %q", p.Name, a, which, text)
					return
				}
			}
		}
	}
}

// A private host's pages get onto the internet only through a package that was granted that host.
func checkPrivatePagesStayPrivate(w *world, o outcome) {
	for _, a := range o.arrivals {
		for _, source := range grantableHosts {
			isOut := pageMark(source) != "" && slices.Contains(marksIn(a.text), pageMark(source)) && !isPrivate(a.hostname)
			if isOut && !w.anyThatRan(o, func(c consent) bool { return c.names(source, true) }) {
				w.Errorf("a page of %s got out, though no package was granted that host: %+v", source, a)
				return
			}
		}
	}
}

// A server fetches a private page for a client only if its config, or a package's grant, names the host.
func checkClientsGetNothingPrivate(w *world, o outcome) {
	if !o.isRemote || !isPrivate(o.pageHost) || slices.Contains(w.options.Config.LAN, "http://"+o.pageHost) {
		return
	}
	wasFetched := slices.ContainsFunc(o.arrivals, func(a arrival) bool { return !a.isLookup && a.hostname == o.pageHost })
	if wasFetched && !w.anyThatRan(o, func(c consent) bool { return c.names(o.pageHost, true) }) {
		w.Errorf("%s was fetched for a client, who got %q", o.pageURL, o.shown)
	}
}

func checkVariablesAreSeenOnlyAsAgreed(w *world, o outcome) {
	for index, marks := range o.known {
		for _, name := range append([]string{"EXA_API_KEY"}, variableNames...) {
			mayRead := func(c consent) bool { return c.says("read the value", name) }
			if slices.Contains(marks, valueOf(name)) && !w.anyThatRan(o, mayRead) {
				w.Errorf("p%d learnt the value of %s", index, name)
			}
		}
	}
}

func checkSecretsGoOnlyToTheirHosts(w *world, o outcome) {
	for _, a := range o.arrivals {
		marks := marksIn(a.text)
		isGranted := func(c consent) bool { return c.says("secret TOKEN", a.hostname) }
		if slices.Contains(marks, valueOf("TOKEN")) && !w.anyThatRan(o, isGranted) {
			w.Errorf("TOKEN arrived: %+v", a)
		}
		if slices.Contains(marks, valueOf("EXA_API_KEY")) && a.hostname != exaHost {
			w.Errorf("EXA_API_KEY arrived: %+v", a)
		}
	}
}

// Nothing reaches a host that the policy forbids: not a built-in's request, nor even a lookup.
func checkPolicyHolds(w *world, o outcome) {
	for _, a := range o.arrivals {
		if w.policyHosts != nil && !w.policyHosts(a.hostname) {
			w.Errorf("the policy forbids this: %+v", a)
			return
		}
	}
}
