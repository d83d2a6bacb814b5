package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/spell"
)

// ExportName returns the name of the plugin that stands for one of a package's required exports.
func ExportName(packageName, export string) string { return packageName + "." + export }

// withExports returns what a load found, with a plugin for each export that the
// program requires. A package that lacks any of them is left with no plugin at all.
func (p *Package) withExports(found note) note {
	if len(p.Exports) == 0 {
		return found
	}
	found.Problems = slices.DeleteFunc(found.Problems, func(known problem) bool { return known.IsNoPlugin })
	var missing []string
	for _, name := range p.Exports {
		if slices.Contains(found.Functions, name) {
			found.Plugins = append(found.Plugins, Declaration{Name: name, Kind: abi.KindExport})
		} else {
			missing = append(missing, name)
		}
	}
	if missing == nil {
		return found
	}
	hint := fmt.Sprintf("write export function %s(input) { … }", missing[0])
	if nearest := spell.Nearest(missing[0], found.Functions); nearest != "" && !slices.Contains(p.Exports, nearest) {
		hint = fmt.Sprintf("it exports %.80q: rename that to %s", nearest, missing[0])
	}
	message := "it exports no function named " + strings.Join(missing, " or ")
	found.Plugins = nil
	found.Problems = append(found.Problems, problem{Code: abi.CodeInvalidPlugin, Message: message, Hint: hint})
	return found
}

// isExport reports whether a plugin's name is that of one of the exports that are required of the package.
func (p *Package) isExport(name string) bool {
	return slices.ContainsFunc(p.Exports, func(export string) bool { return ExportName(p.Name, export) == name })
}
