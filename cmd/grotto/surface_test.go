//go:build unix

package main

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/internal/testenv"
)

// TestFlagsAndRoutesOnlyGrow holds the program to testdata/surface.txt, since scripts are written against all of it.
// With GROTTO_TEST_UPDATE=1 it adds what is new to that list. It never takes anything off.
func TestFlagsAndRoutesOnlyGrow(t *testing.T) {
	u := newUser(t)
	offered := append(u.commandLines(), u.routes()...)
	path := filepath.Join(testenv.Root(), "testdata", "surface.txt")
	text, err := os.ReadFile(path)
	testenv.OK(t, err)
	promised := strings.FieldsFunc(string(text), func(char rune) bool { return char == '\n' || char == '\r' })
	for _, line := range promised {
		if !slices.Contains(offered, line) {
			t.Errorf("this was promised, and is gone: %s", line)
		}
	}
	if os.Getenv("GROTTO_TEST_UPDATE") == "1" {
		all := slices.Compact(slices.Sorted(slices.Values(append(promised, offered...))))
		testenv.OK(t, os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644))
	}
}

var (
	subcommandsInHelp = regexp.MustCompile(`(?s)Available Commands:(.*?)\n\n`)
	subcommandInHelp  = regexp.MustCompile(`\n  (\S+)`)
	flagInHelp        = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`)
)

// commandLines lists a command, its flags and all that is under it, as its help gives them.
func (u *user) commandLines(words ...string) []string {
	help := u.run("grotto", append(slices.Clone(words), "--help")...)
	command := strings.Join(append([]string{"grotto"}, words...), " ")
	lines := []string{command}
	ownFlags, _, _ := strings.Cut(help[strings.Index(help, "\nFlags:"):], "Global Flags:")
	for _, flag := range flagInHelp.FindAllStringSubmatch(ownFlags, -1) {
		if flag[2] == "--help" {
			continue
		}
		lines = append(lines, command+" "+flag[2])
		if flag[1] != "" {
			lines = append(lines, command+" "+flag[1])
		}
	}
	for _, name := range subcommandInHelp.FindAllStringSubmatch(subcommandsInHelp.FindString(help), -1) {
		if name[1] != "help" && name[1] != "completion" {
			lines = append(lines, u.commandLines(append(slices.Clone(words), name[1])...)...)
		}
	}
	return lines
}

// routes lists each route of a server for tenants, with each of its parameters and each field that it takes or gives.
func (u *user) routes() (lines []string) {
	type body struct {
		Content map[string]struct {
			Schema struct{ Properties map[string]any }
		}
	}
	var document struct {
		Paths map[string]map[string]struct {
			Parameters  []struct{ Name string }
			RequestBody body
			Responses   map[string]body
		}
	}
	status, text := u.serve("", "--multi-tenant").do("GET /openapi.json", "")
	testenv.Equal(u, status, http.StatusOK)
	testenv.OK(u, json.Unmarshal([]byte(text), &document, json.MatchCaseInsensitiveNames(true)))
	for path, operations := range document.Paths {
		for method, operation := range operations {
			route := strings.ToUpper(method) + " " + path
			lines = append(lines, route)
			for _, parameter := range operation.Parameters {
				lines = append(lines, route+" takes "+parameter.Name)
			}
			for verb, body := range map[string]body{" takes ": operation.RequestBody, " gives ": operation.Responses["200"]} {
				for field := range body.Content["application/json"].Schema.Properties {
					lines = append(lines, route+verb+field)
				}
			}
		}
	}
	return lines
}
