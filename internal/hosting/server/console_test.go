package server

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/testenv"
)

// TestConsoleInChromium runs testdata/console.mjs. GROTTO_TEST_SCREENSHOTS names a folder for a picture of each page.
func TestConsoleInChromium(t *testing.T) {
	chromium, npm := testenv.Program(t, "chromium"), testenv.NPM(t)
	const markup = "<img src=x onerror=alert(1)>"
	archives := t.TempDir()
	testenv.OK(t, pack.Write(archives, pack.Files{
		"first.tgz": []byte(archiveOf("wiki", abi.KindSearch, "\n  return 'one';")),
		"second.tgz": testenv.Archive(map[string]string{
			"main.js":      testenv.Plugin("wiki", abi.KindSearch, "\n  // \u202e"+markup+"\n  await fetch('https://api.example.com/');"),
			"grotto.json":  `{"permissions": {"net": ["api.example.com", "*.github.io"]}}`,
			"package.json": `{"version": "2.0.0", "main": "main.js", "description": "` + markup + `"}`,
		}),
	}))
	h := newHost(t, "")
	script := filepath.Join(testenv.Root(), "testdata", "console.mjs")
	node := exec.Command("node", script, chromium, h.adminURL, adminToken, h.url, archives, os.Getenv("GROTTO_TEST_SCREENSHOTS"))
	node.Dir = npm
	output, _ := node.CombinedOutput()
	testenv.Holds(t, string(output), "the console works")
}

func TestConsoleIsOnlyStaticFilesAtTheAdminAddress(t *testing.T) {
	h := newHost(t, "")
	stranger := h.operator()
	stranger.token = ""
	page := stranger.do("GET /", "")
	testenv.Holds(t, page.header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	testenv.Lacks(t, page.header.Get("Content-Security-Policy"), "unsafe")
	testenv.Equal(t, page.header.Get("Set-Cookie"), "")
	stranger.expect("GET /console/app.js", "", http.StatusOK)
	stranger.expect("GET /console/..%2Fconsole.go", "", http.StatusNotFound)
	h.tenant("acme").expect("GET /", "", http.StatusNotFound)

	forged := h.operator().do("POST /admin/v1/tenants", `{"name": "forged"}`, "Origin", "https://author.example.com")
	testenv.Equal(t, forged.status, http.StatusForbidden)
}
