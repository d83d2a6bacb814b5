// Package vendoring copies installed npm packages into a plugin's folder, as npm install there would leave them.
package vendoring

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/go-json-experiment/json"
)

// Imports copies the packages that source imports, and those that they depend on, from one folder's node_modules to another's.
func Imports(source, from, to string) error {
	var queue []string
	for _, match := range regexp.MustCompile(`from "((?:@[\w-]+/)?\w[\w.-]*)["/]`).FindAllStringSubmatch(source, -1) {
		queue = append(queue, match[1])
	}
	for ; len(queue) > 0; queue = queue[1:] {
		installed, vendored := filepath.Join(from, "node_modules", queue[0]), filepath.Join(to, "node_modules", queue[0])
		if !exists(installed) || exists(vendored) {
			continue
		}
		if err := os.CopyFS(vendored, os.DirFS(installed)); err != nil {
			return err
		}
		nested, _ := filepath.Glob(filepath.Join(installed, "node_modules", "*", "package.json"))
		for _, path := range append(nested, filepath.Join(installed, "package.json")) {
			var manifest struct {
				Dependencies map[string]string `json:"dependencies"`
			}
			data, err := os.ReadFile(path)
			if err == nil {
				err = json.Unmarshal(data, &manifest)
			}
			if err != nil {
				return err
			}
			for name := range manifest.Dependencies {
				queue = append(queue, name)
			}
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
