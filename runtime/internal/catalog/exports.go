package catalog

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/spell"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/sandbox"
)

const (
	maxNameBytes = 128
	// maxReportBytes and maxReportItems bound what a guest says of its exports.
	maxReportBytes = 512 << 10
	maxReportItems = maxTools + 8
)

// A report is what contract.js says that it found in a package. None of it is trusted.
type report struct {
	Plugins   []Declaration `json:"plugins"`
	Problems  []string      `json:"problems"`
	Exports   []string      `json:"exports"`
	Functions []string      `json:"functions"`
	Thrown    []struct {
		Message string `json:"message"`
		Stack   string `json:"stack"`
	} `json:"thrown"`
	DefaultShape string `json:"defaultShape"`
}

// hasTooMany reports whether there are more plugins of a kind than a package may have.
func (r report) hasTooMany() bool {
	counts := map[abi.Kind]int{}
	for _, plugin := range r.Plugins {
		counts[plugin.Kind]++
		if counts[plugin.Kind] > maxTools || counts[plugin.Kind] > 1 && plugin.Kind != abi.KindTool {
			return true
		}
	}
	return false
}

// readExports checks a guest's report, and returns the plugins and the problems that it shows.
func readExports(text string, entries []string, sourceMap []byte) (found note) {
	complain := func(hint, format string, args ...any) {
		message := fmt.Sprintf("%.1000s", fmt.Sprintf(format, args...))
		found.Problems = append(found.Problems, problem{Code: abi.CodeInvalidPlugin, Message: message, Hint: hint})
	}
	if len(text) > maxReportBytes {
		complain("", "its exports cannot be read: their names, descriptions and schemas pass the limit of %d KiB", maxReportBytes>>10)
		return found
	}
	var said report
	isReadable := json.Unmarshal([]byte(text), &said, jsontext.AllowInvalidUTF8(true)) == nil
	if !isReadable || len(said.Plugins)+len(said.Problems)+len(said.Thrown) > maxReportItems || said.hasTooMany() {
		complain(fmt.Sprintf("a package may have one plugin of each type, and %d tools", maxTools), "its exports cannot be read")
		return found
	}
	for _, thrown := range said.Thrown {
		complain("", "its import failed: %v", locate(&sandbox.Thrown{Message: thrown.Message, Stack: thrown.Stack}, sourceMap))
	}
	for _, text := range said.Problems {
		complain("", "%s", text)
	}
	for _, plugin := range said.Plugins {
		switch {
		case !slices.Contains(kind.All(), plugin.Kind) || plugin.Kind == abi.KindExport:
			complain("", "a plugin's type is unknown")
		case plugin.Kind == abi.KindTool:
			if err := CheckTool(plugin.Name, plugin.Tool); err != nil {
				complain("", "%s%v", aboutTool(plugin.Name), err)
				continue
			}
			found.Plugins = append(found.Plugins, plugin)
		case IsReserved(plugin.Name):
			complain("rename the plugin", "the name %q starts with %q, which is reserved", plugin.Name, reservedPrefix)
		case !isPluginName(plugin.Name):
			complain("rename the plugin", "the name %.200q is not up to %d bytes of printable text", plugin.Name, maxNameBytes)
		default:
			found.Plugins = append(found.Plugins, Declaration{Name: plugin.Name, Kind: plugin.Kind})
		}
	}
	if len(found.Plugins)+len(found.Problems) == 0 {
		hint := nearMiss(said.Exports, said.DefaultShape)
		complain(hint, "%s exports no SilbylPlugin, searchEngine, extractor or tools", strings.Join(entries, " or "))
		found.Problems[0].IsNoPlugin = true
	}
	found.Functions = said.Functions
	return found
}

func isPluginName(name string) bool {
	isUnprintable := func(char rune) bool { return !unicode.IsPrint(char) }
	return strings.TrimSpace(name) != "" && len(name) <= maxNameBytes &&
		!strings.HasPrefix(name, policy.ConfiguredPrefix) && !strings.ContainsFunc(name, isUnprintable)
}

// nearMiss guesses what the author of a package with no plugin meant to export.
func nearMiss(exports []string, defaultShape string) string {
	shapes := []string{"SilbylPlugin", "searchEngine", "extractor", "tools"}
	for _, name := range exports {
		if meant := spell.Nearest(name, shapes); meant != "" && meant != name {
			return fmt.Sprintf("it exports %s: rename that to %s, spelt just so", name, meant)
		}
	}
	if slices.Contains(exports, "tools") {
		return "write export const tools = { NAME: { description, inputSchema, run } }"
	}
	if slices.Contains(shapes, defaultShape) {
		return fmt.Sprintf("a default export is ignored: write export const %s = { … }", defaultShape)
	}
	return "write export const SilbylPlugin = { name, type, fn }"
}
