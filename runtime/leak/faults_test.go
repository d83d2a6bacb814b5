package leak

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/internal/testenv"
)

// An edit puts code in front of some text of a source file. The code acts only if FAULT is true.
type edit struct{ file, before, code string }

// faults lists leaks that grotto has had, each with the edits that put it back and the report that it must cause.
var faults = []struct {
	name, report string
	edits        []edit
	// search ends the name of the test that finds it, if that is not TestNothingLeaks itself.
	search string
}{{
	name: "a callee's URL is looked up", report: "isLookup:true",
	edits: []edit{{"runtime/core/page.go", "return in, v.scope.Admit(ctx)", "if FAULT && !p.IsBuiltin { v.scope.LookUp(ctx, in.URL) }\n"}, {
		"runtime/internal/guard/scope.go", "// HandOver fails if",
		`func (s *Scope) LookUp(ctx context.Context, url string) {
			if target, err := policy.ParseTarget("GET", url, ""); err == nil && target != s.session.holdings().Page {
				s.session.network.classify(ctx, target.Host)
			}
		}` + "\n",
	}},
}, {
	name: "a plugin's headers go to the user's URL", report: "/page/plan_page",
	edits: []edit{{"runtime/internal/guard/request.go", "!isPage || s.plugin().IsBuiltin", "FAULT || "}},
}, {
	name: "a lan rule for a public host counts as unable to send", report: "got out",
	edits: []edit{{"internal/policy/send.go", "if page, holds := c.holdsUnlistedPage(held)", "if FAULT { return allowed }\n"}},
}, {
	name: "a failed lookup makes a page public", report: "got out",
	edits: []edit{{
		"runtime/internal/guard/session.go", "s.notePage(page, class)\n}", "if FAULT && class == policy.Nowhere { return }\n",
	}},
}, {
	name: "a service fetches a private URL for a client", report: "was fetched for a client",
	edits: []edit{{"runtime/internal/guard/scope.go", "decision := s.chain.Send(held, request)", "if FAULT && request.IsForPage { return nil }\n"}},
}, {
	name: "consent follows the config, and the guard what was bound", report: "but the consent",
	edits: []edit{
		{"internal/policy/exposure.go", "loan = addToLoan(loan, plugin)", "if FAULT { plugin.Grant.Callees = nil }\n"},
		{"internal/policy/chain.go", "reach := b.holder.network().Reach(target)", "if FAULT { return Private }\n"},
	},
}, {
	name: "a minted token is not redacted", report: "learnt a credential's key or token",
	edits: []edit{{"runtime/internal/guard/credential.go", "shown := placeholder(name)", "if FAULT { return }\n"}},
}, {
	name: "stored pages follow a package into a wider grant", report: "xfrom", search: "ThroughStorage",
	edits: []edit{{"internal/policy/storage.go", "return isShownAnyPage ||", "if FAULT { return false }\n"}},
}, {
	name: "a callee's store is not sealed for its caller", report: "was stored, and later arrived", search: "ThroughStorage",
	edits: []edit{{
		"internal/policy/storage.go", "// What a callee stores may be",
		`if FAULT && c.IsCalledByPackage() { return Decision{Authority: ByGrant}, "" }` + "\n",
	}},
}}

// TestFindsFaultsThatArePutBack shows that the search can fail. It builds grotto again, so it runs only for "make leaks".
func TestFindsFaultsThatArePutBack(t *testing.T) {
	if os.Getenv("GROTTO_TEST_FAULTS") == "" {
		t.Skip("builds grotto again with known faults: run make leaks")
	}
	binary := filepath.Join(t.TempDir(), "leak.test")
	if out, err := exec.Command("go", "test", "-vet=off", "-c", "-overlay", writeOverlay(t), "-o", binary).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			search := exec.Command(binary, "-test.run=TestNothingLeaks"+fault.search+"$", "-test.failfast")
			search.Env = append(os.Environ(), "GROTTO_TEST_FAULT="+fault.name, "GROTTO_TEST_SEEDS=")
			out, _ := search.CombinedOutput()
			testenv.Holds(t, string(out), "--- FAIL: TestNothingLeaks", "/seed-", fault.report)
			t.Logf("%.400s", out)
		})
	}
}

// writeOverlay returns the path of an overlay, for the go command, in which every edit is made.
func writeOverlay(t *testing.T) string {
	sources := map[string]string{}
	for _, fault := range faults {
		for _, e := range fault.edits {
			path := filepath.Join(testenv.Root(), e.file)
			if sources[path] == "" {
				data, err := os.ReadFile(path)
				testenv.OK(t, err)
				const imports = "\nimport faultos \"os\"\nimport "
				sources[path] = strings.Replace(string(data), "\nimport ", imports, 1) + "\nvar _ = faultos.Getenv\n"
			}
			if strings.Count(sources[path], e.before) != 1 {
				t.Fatalf("%s no longer holds %q just once: change the edit to fit", e.file, e.before)
			}
			code := strings.ReplaceAll(e.code, "FAULT", fmt.Sprintf("faultos.Getenv(%q) == %q", "GROTTO_TEST_FAULT", fault.name))
			sources[path] = strings.Replace(sources[path], e.before, code+e.before, 1)
		}
	}
	dir, replacements := t.TempDir(), map[string]string{}
	for path, source := range sources {
		replacements[path] = filepath.Join(dir, fmt.Sprint(len(replacements), ".go"))
		testenv.OK(t, os.WriteFile(replacements[path], []byte(source), 0o600))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replacements})
	testenv.OK(t, err)
	path := filepath.Join(dir, "overlay.json")
	testenv.OK(t, os.WriteFile(path, overlay, 0o600))
	return path
}
