package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/testenv"
)

func TestCommandsShareTheCache(t *testing.T) {
	cacheDir := t.TempDir()
	t.Setenv("GROTTO_HOME", t.TempDir())
	t.Setenv("GROTTO_CACHE_DIR", cacheDir)
	web := testenv.NewInternet(t)
	web.Reply("/", "text/html", "<title>Caves</title><p>Caves are cool.<h2 id=bats>Bats</h2><p>Bats sleep by day.")
	grotto := func(line string) string {
		t.Helper()
		var printed strings.Builder
		console := &term.Console{Out: &printed, Err: &printed}
		if status := run(&app{console: console, resolve: web.Resolve, dial: web.Dial}, strings.Fields(line)); status != 0 {
			t.Fatalf("grotto %s: %s", line, &printed)
		}
		return printed.String()
	}

	// A command that fetches nothing does not so much as look for the cache.
	grotto("parse " + filepath.Join(testenv.Root(), "examples", "page.html"))
	made, err := os.ReadDir(cacheDir)
	testenv.OK(t, err)
	for _, entry := range made {
		testenv.Lacks(t, entry.Name(), "pages", "responses")
	}

	for _, step := range []struct {
		line, want string
		requests   int
	}{
		{"fetch http://example.com/ --max-chars 20 --json", `"cached":false`, 1},
		{"fetch http://example.com/ --offset 17 --json", `"cached":true`, 1},
		{"ask http://example.com/ when do bats sleep", "Source: http://example.com/#bats", 1},
		{"ask http://example.com/ when do bats sleep --no-cache", "Bats sleep by day.", 2},
		{"cache search sleeping bats", "Caves\nhttp://example.com/\n", 2},
		{"cache search bats --json", `"passages":[{"url":"http://example.com/#bats"`, 2},
		{"cache clear --url-pattern other.example.com", "Pages removed: 0", 2},
		{"cache stats", "Pages: 1\n", 2},
		{"cache clear --json", `{"cleared":1}`, 2},
		{"audit --json", `"action":"cache.clear"`, 2},
		{"cache search bats", "No cached page matches.", 2},
		{"fetch http://example.com/ --section bats", "Bats sleep by day.", 3},
	} {
		testenv.Holds(t, grotto(step.line), step.want)
		testenv.Equal(t, len(web.Seen()), step.requests)
	}
}
