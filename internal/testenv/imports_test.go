package testenv

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the folders from the top down. A folder stands for the packages inside it too.
// A package may import those of its own folder, and those of lower layers.
var layers = [][]string{
	{"cmd", "examples", "internal/tools"},
	{"internal/hosting"},
	{"internal/local"},
	{"internal/cli", "internal/reply"},
	{"internal/job", "internal/grant", "internal/recording"},
	{"runtime"},
	{"sandbox", "builtin"},
	{"internal/content", "internal/browser", "internal/advice", "internal/hostfn"},
	{"internal/policy", "internal/pack"},
	{"internal/kind", "internal/meter", "internal/memstore", "internal/tape"},
	{"internal/base", "internal/testenv"},
	{"abi"},
}

// pure lists the folders that do no I/O of their own, and ioPackages what they therefore may not import.
var (
	pure       = []string{"internal/policy", "internal/advice", "internal/kind", "sandbox"}
	ioPackages = []string{"net/http", "os/exec"}
)

// layerOf returns the layer and the folder of a package, or -1 if it has none.
func layerOf(path string) (layer int, folder string) {
	for layer, folders := range layers {
		for _, folder := range folders {
			if strings.HasPrefix(path+"/", folder+"/") {
				return layer, folder
			}
		}
	}
	return -1, ""
}

func TestImportsPointOneWay(t *testing.T) {
	const module = "github.com/grotto-run/grotto/"
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	OK(t, err)
	Holds(t, string(listing), module+"sandbox")
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		from := strings.TrimPrefix(paths[0], module)
		fromLayer, fromFolder := layerOf(from)
		if fromLayer < 0 {
			t.Errorf("%s is in no layer: move it into a folder of layers, or add it there", from)
		}
		for _, path := range paths[1:] {
			to, isOurs := strings.CutPrefix(path, module)
			toLayer, toFolder := layerOf(to)
			switch {
			case isOurs && toLayer <= fromLayer && toFolder != fromFolder:
				t.Errorf("%s may not import %s, which is not in a lower layer", from, to)
			case to == "internal/testenv" && fromFolder != "internal/tools":
				t.Errorf("%s may import %s only in its tests", from, to)
			case slices.Contains(pure, fromFolder) && slices.Contains(ioPackages, path),
				fromFolder == "sandbox" && path == "net":
				t.Errorf("%s does no I/O, so it may not import %s", from, path)
			}
		}
	}
}
