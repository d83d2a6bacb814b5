package builtin_test

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// TestRealSearx runs Debian's searx on loopback, with one engine that reads an SQLite file.
func TestRealSearx(t *testing.T) {
	program, dir := testenv.Program(t, "searx-run"), t.TempDir()
	pages, err := sql.Open("sqlite", filepath.Join(dir, "pages.db"))
	testenv.OK(t, err)
	defer pages.Close()
	_, err = pages.Exec(`CREATE TABLE pages (title, url, content);
		INSERT INTO pages VALUES ('Cave bats', 'https://example.com/bats', 'Bats sleep in a café & a cave.'), ('Moss', 'https://example.com/moss', 'It grows.')`)
	testenv.OK(t, err)

	stock, err := os.ReadFile("/usr/share/doc/searx/examples/settings.yml")
	testenv.OK(t, err)
	address := testenv.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	before, rest, _ := strings.Cut(string(stock), "\nengines:")
	_, after, _ := strings.Cut(rest, "\nlocales:")
	settings := strings.NewReplacer("ultrasecretkey", rand.Text(), "8888", port).Replace(before) + fmt.Sprintf(`
engines:
  - name: pages
    engine: sqlite
    shortcut: p
    categories: general
    database: %s
    result_template: default.html
    query_str: SELECT title, url, content FROM pages WHERE content LIKE '%%' || :query || '%%'
locales:`, filepath.Join(dir, "pages.db")) + after
	testenv.OK(t, os.WriteFile(filepath.Join(dir, "settings.yml"), []byte(settings), 0o600))
	server := exec.Command(program)
	server.Env = []string{"SEARX_SETTINGS_PATH=" + filepath.Join(dir, "settings.yml"), "PATH=/usr/bin:/bin", "TMPDIR=" + dir}
	testenv.Start(t, server, address)

	r := newRig(t, "SIBYL_SEARXNG_URL=http://"+address, "SIBYL_SEARCH_TIMEOUT=20000")
	r.options.Dial, r.options.Config.Engines = testenv.Dial, []string{"searxng"}
	// It answers 400 to a language or a time range that it does not know.
	for _, options := range []abi.SearchOptions{{Language: "zh-Hans"}, {Language: "en_GB"}, {TimeRange: "week"}} {
		r.mustCall("searxng", abi.Input{Query: "café", Search: options})
	}
	for _, plugin := range []string{"builtin-searxng-search", meta} {
		testenv.Equal(t, r.mustCall(plugin, abi.Input{Query: "café"}).Text, "Cave bats\nhttps://example.com/bats\nBats sleep in a café & a cave.")
		testenv.Equal(t, r.mustCall(plugin, abi.Input{Query: "volcano"}).Text, "No results for: volcano")
	}
}
