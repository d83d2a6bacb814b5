//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

func manual(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	pages := map[string]string{}
	for _, path := range append(paths, filepath.Join(testenv.Root(), "README.md")) {
		text, err := os.ReadFile(path)
		testenv.OK(t, err)
		pages[path] = string(text)
	}
	return pages
}

// TestManualRuns follows each page in an empty home. A block whose language is followed by a
// path is written to that file. A console block is run, and must print its other lines, in which … is any text.
func TestManualRuns(t *testing.T) {
	testenv.Program(t, "bash")
	testenv.Program(t, "curl")
	const divider = "=== next command ===\n"
	for path, text := range manual(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			u, address := newUser(t), testenv.FreeAddress(t)
			testenv.OK(t, os.CopyFS(filepath.Join(u.dir, "examples"), os.DirFS(filepath.Join(testenv.Root(), "examples"))))
			text := strings.NewReplacer("wiki.corp:8090", site(t), "127.0.0.1:3333", address, "127.0.0.1:3334", testenv.FreeAddress(t),
				"go run ./cmd/grotto", "grotto").Replace(text)
			script, steps := "exec 2>&1; trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT\n", [][]string{}
			for _, block := range regexp.MustCompile("(?ms)^```(\\w+) ?(\\S*)\n(.*?)^```").FindAllStringSubmatch(text, -1) {
				if block[2] != "" {
					script += fmt.Sprintf("mkdir -p $(dirname %s); cat > %[1]s <<'END'\n%sEND\n", block[2], block[3])
				} else if block[1] == "console" {
					for _, step := range strings.Split("\n"+strings.ReplaceAll(block[3], "\\\n", ""), "\n$ ")[1:] {
						lines := strings.Split(strings.TrimSpace(step), "\n")
						script, steps = script+lines[0]+"\necho \"status $?\"\n", append(steps, lines)
						if strings.HasSuffix(lines[0], "&") {
							script += "curl -sf --retry 30 --retry-all-errors --retry-delay 1 http://" + address + "/ready\n"
						}
						script += "printf '" + divider + "'\n"
					}
				}
			}
			for i, output := range strings.SplitN(u.run("bash", "-c", script)+"\n", divider, len(steps)) {
				failed := len(steps[i]) > 1 && strings.HasPrefix(steps[i][1], "error:")
				testenv.Equal(t, strings.Contains(output, "status 0\n"), !failed)
				for _, line := range steps[i][1:] {
					testenv.Holds(t, output, strings.Split(line, "…")...)
				}
				if t.Failed() {
					t.Fatalf("$ %s\n%s", steps[i][0], output)
				}
			}
		})
	}
}

// TestManualNamesWhatExists checks each link to a file, and each test or hostile plugin that a promise names.
func TestManualNamesWhatExists(t *testing.T) {
	var tests strings.Builder
	for _, pattern := range []string{"*/*_test.go", "*/*/*_test.go", "*/*/*/*_test.go"} {
		paths, _ := filepath.Glob(filepath.Join(testenv.Root(), pattern))
		for _, path := range paths {
			source, _ := os.ReadFile(path)
			tests.Write(source)
		}
	}
	exists := func(parts ...string) {
		_, err := os.Stat(filepath.Join(parts...))
		testenv.OK(t, err)
	}
	for path, text := range manual(t) {
		for _, link := range regexp.MustCompile(`\]\(([\w.][\w./-]*)[)#]`).FindAllStringSubmatch(text, -1) {
			exists(filepath.Dir(path), link[1])
		}
		for _, name := range regexp.MustCompile("`((?:Test|Fuzz)\\w+)/?([\\w-]*)`").FindAllStringSubmatch(text, -1) {
			if !strings.Contains(tests.String(), "func "+name[1]+"(") {
				t.Errorf("%s names %s, which does not exist", path, name[1])
			} else if name[2] != "" {
				exists(testenv.Root(), "testdata", fmt.Sprintf(map[string]string{"TestHostile": "hostile/%s.js", "TestScripts": "script/%s.txtar"}[name[1]], name[2]))
			}
		}
	}
}
