package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/testenv"
)

// FuzzExports checks what a guest may say of its own exports.
func FuzzExports(f *testing.F) {
	f.Add(`{"plugins": [{"name": "a", "type": "ask"}, {"name": "Builtin-a", "type": "ask"}], "thrown": [{"stack": "at (bundle.js:1:1)"}], "exports": ["b"]}`)
	f.Fuzz(func(t *testing.T, report string) {
		described := readExports(report, []string{"main.js"}, []byte(`{"version": 3, "sources": ["a"], "mappings": "AAAA"}`))
		testenv.Equal(t, len(described.Plugins)+len(described.Problems) > 0, true)
		for _, plugin := range described.Plugins {
			if IsReserved(plugin.Name) || strings.ContainsAny(plugin.Name, "\n\x1b") || !slices.Contains(kind.All(), plugin.Kind) {
				t.Errorf("it may declare %+v", plugin)
			}
		}
	})
}
