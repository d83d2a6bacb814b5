package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// inside has the notices of what modules embed and give no notice for.
//
//go:embed inside.txt
var inside string

// notices returns the licences of Go, and of each module in the program for one system.
func notices(env []string) ([]byte, error) {
	const nameAndFolder = `{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}|{{.Dir}}{{end}}{{else}}Go|{{.Root}}{{end}}`
	modules, err := goCommand(env, "list", "-deps", "-f", nameAndFolder, "./cmd/grotto")
	if err != nil {
		return nil, err
	}
	isNotice, text := regexp.MustCompile(`(?i)licen[cs]e|^copying|^notice|^patents`), []byte(inside)
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(modules))) {
		name, dir, _ := strings.Cut(strings.TrimSpace(line), "|")
		entries, err := os.ReadDir(dir)
		before := len(text)
		for _, entry := range entries {
			if err == nil && isNotice.MatchString(entry.Name()) && !entry.IsDir() {
				var notice []byte
				notice, err = os.ReadFile(filepath.Join(dir, entry.Name()))
				text = fmt.Appendf(text, "\n\n==== %s: %s ====\n\n%s", name, entry.Name(), notice)
			}
		}
		if err != nil {
			return nil, err
		} else if len(text) == before {
			return nil, fmt.Errorf("%s has no licence file", name)
		}
	}
	return text, nil
}
