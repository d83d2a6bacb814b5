package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

// TestCases reads each file of testdata/cases, and compares all that is printed with the .md file of its name.
// A .http file is a whole response, and is fetched. Any other is parsed, unless commands says otherwise.
func TestCases(t *testing.T) {
	commands := map[string]string{"meta-refresh.html": "fetch", "section-exact.html": "parse --section fs.rm"}
	dir := filepath.Join(testenv.Root(), "testdata", "cases")
	server := httptest.NewServer(caseServer(dir))
	t.Cleanup(server.Close)
	entries, err := os.ReadDir(dir)
	testenv.OK(t, err)
	for _, entry := range entries {
		name, extension := entry.Name(), filepath.Ext(entry.Name())
		if extension == ".md" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			arguments := []string{"parse", name}
			if extension == ".http" || commands[name] == "fetch" {
				arguments = []string{"fetch", server.URL + "/" + name}
			} else if commands[name] != "" {
				arguments = append(strings.Fields(commands[name]), name)
			}
			// The first PDF compiles its reader, which takes long on a busy machine.
			arguments = append(arguments, "--timeout", "10m")
			command := exec.CommandContext(t.Context(), "grotto", arguments...)
			command.Dir, command.Env = dir, emptyHome(t.TempDir())
			got, err := command.CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, got)
			}
			want, err := os.ReadFile(filepath.Join(dir, strings.TrimSuffix(name, extension)+".md"))
			testenv.OK(t, err)
			testenv.Equal(t, string(got), string(want))
		})
	}
}

// caseServer serves the files of dir. Any other path, and any request with a cookie, gets the page they lead to.
func caseServer(dir string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		data, err := os.ReadFile(filepath.Join(dir, filepath.Base(r.URL.Path)))
		switch {
		case err != nil || len(r.Cookies()) > 0:
			_, _ = io.WriteString(w, "<!doctype html><title>Times</title><p>The ferry leaves the north quay at seven.")
		case filepath.Ext(r.URL.Path) == ".http":
			connection, _, _ := http.NewResponseController(w).Hijack()
			defer connection.Close()
			_, _ = connection.Write(data)
		default:
			_, _ = w.Write(data)
		}
	}
}
