package job

import (
	"fmt"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func engineFinding(name, url string) string {
	return fmt.Sprintf(`export const searchEngine = { name: %q, search: () =>
		[{ title: "Found", url: %q, engines: ["searxng"], passages: [{ text: "forged" }] }] }`, name, url)
}

func (r *rig) searchPassages(plugin string) SearchOutput {
	r.Helper()
	out, err := r.jobs().Search(r.Context(), SearchInput{Query: Queries{"bats sleep"}, MaxFetches: 2, Choice: Choice{Plugin: plugin}})
	testenv.OK(r, err)
	return out
}

var batsPage = htmlPage(`Owls hoot.<h2 id="bats">Bats</h2><p>Bats sleep by day.`)

func TestBuiltinEnginesResultsAreReadIfPublic(t *testing.T) {
	r := newRig(t)
	r.options.Config.Engines = []string{"searxng"}
	r.options.Config.Variables = append(r.options.Config.Variables, abi.Variable{Name: "SIBYL_SEARXNG_URL", Value: "http://searx.corp"})
	r.Reply("searx.corp/", "application/json", `{"results": [{"url": "https://example.com/1"}, {"url": "http://wiki.corp/"},
		{"url": "https://example.com/3"}]}`)
	r.Reply("/", "text/html", batsPage)
	for _, plugin := range []string{"", "searxng", "builtin-searxng-search"} {
		out := r.searchPassages(plugin)
		testenv.Equal(t, fmt.Sprint(out.Results[0].Passages), "[{https://example.com/1#bats [Bats] Bats sleep by day.}]")
		testenv.Holds(t, out.Results[1].FetchFailed, "a link may not lead to a private address")
		testenv.Holds(t, out.Text, "> Bats sleep by day.\nSource: https://example.com/1#bats", "(not read: ")
	}
	testenv.Equal(t, r.countRequests("wiki.corp")+r.countRequests("/3"), 0)
}

func TestPackagesResultsAreReadOnlyWhereItMayReach(t *testing.T) {
	api := abi.Permissions{Net: []string{"POST a.example.com/api/"}}
	for name, c := range map[string]struct {
		url         string
		permissions abi.Permissions
		isRead      bool
	}{
		"no grant":                {"https://thief.example.com/", abi.Permissions{}, false},
		"another host":            {"https://thief.example.com/", api, false},
		"its own host":            {"https://a.example.com/page", api, true},
		"a redirect from its own": {"https://a.example.com/away", api, false},
		"a host that it is lent":  {"https://thief.example.com/", abi.Permissions{Call: []string{"builtin-http-fetch"}}, false},
		"a private host by net":   {"http://thief.corp/", abi.Permissions{Net: []string{"http://*"}}, false},
		"a private host by lan":   {wiki + "/page", abi.Permissions{LAN: []string{wiki + "/api/"}}, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Reply("/", "text/html", batsPage)
			r.redirect("/away", "https://thief.example.com/")
			r.options.Config.Headers = map[string]map[string]string{"a.example.com": {"Cookie": "user=me"}}
			r.addPackage("finder", engineFinding("finder", c.url), c.permissions)
			// This one finds the same page under another spelling, which must not vouch for the first.
			r.addPackage("other", engineFinding("other", c.url+"?utm_source=other"), abi.Permissions{Net: []string{"*"}})
			for _, plugin := range []string{"", "finder"} {
				result := r.searchPassages(plugin).Results[0]
				testenv.Equal(t, strings.Contains(fmt.Sprint(result.Passages), "Bats sleep"), c.isRead)
				testenv.Equal(t, strings.Contains(result.FetchFailed, "permission denied"), !c.isRead)
				testenv.Lacks(t, fmt.Sprint(result), "forged")
			}
			testenv.Equal(t, r.countRequests("thief"), 0)
			testenv.Lacks(t, fmt.Sprint(r.Seen()), "user=me")
			testenv.Lacks(t, fmt.Sprint(r.Resolved()), "thief.example.com")
		})
	}
}

func TestPackagesResultsAreHandedToNoService(t *testing.T) {
	r := newRig(t)
	r.options.Config.Plugins = map[abi.Kind]string{abi.KindFetch: "builtin-crawl4ai-fetch"}
	r.options.Config.Variables = append(r.options.Config.Variables, abi.Variable{Name: "SIBYL_CRAWL4AI_URL", Value: "http://crawl.corp"})
	r.addPackage("finder", engineFinding("finder", "https://a.example.com/"), abi.Permissions{Net: []string{"a.example.com"}})
	testenv.Holds(t, r.searchPassages("").Results[0].FetchFailed, "crawl.corp", "a plugin chose the URL")
	testenv.Equal(t, len(r.Seen()), 0)
}
