package bundle

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/testenv"
)

// esbuild looks on the disk for the files that a computed path could name.
func TestComputedImportsTellNothingOfTheDisk(t *testing.T) {
	root := t.TempDir()
	testenv.OK(t, pack.Write(root, pack.Files{"private/payroll.txt": nil, "broken/package.json": []byte("{oops")}))
	testenv.OK(t, os.Mkdir(filepath.Join(root, "here"), 0o700))
	t.Chdir(filepath.Join(root, "here"))
	for _, form := range []string{
		`require("../%s"+name)`, `require ("../%s" + name)`, `import(("../%s") + name)`, `require("\x2e./%s" + name)`,
		"import(/* a note */ `../%s${name}`)", `try { require("" + "../%s" + name) } catch {}`,
	} {
		var problems []string
		for _, prefix := range []string{"private/", "private/p", "private/q", "absent/", "broken/"} {
			source := fmt.Appendf(nil, form, prefix)
			built := build(request{pack.Files{"main.js": []byte(`import "a"`), "node_modules/a.js": source}, []string{"main.js"}})
			testenv.Lacks(t, built.Script+built.Problem, "payroll")
			problems = append(problems, built.Problem)
			testenv.Equal(t, built.Problem, problems[0])
		}
	}
}

func TestComputedImportsFindThePackagesFiles(t *testing.T) {
	for _, source := range []string{
		`require("./words/"+name)`, `require('./words/e' + name)`, "require(`./words/` + name)",
		"import(/* webpackChunkName: 'words' */ `./words/${name}.js`)",
	} {
		files := pack.Files{"main.js": []byte(source), "words/en.js": []byte(`console.log("in English")`)}
		built := build(request{files, []string{"main.js"}})
		testenv.Holds(t, built.Problem+built.Script, "in English")
	}
}

// The names of a package's files are written into its source, where they could form a comment.
func TestFileNamesNameNoSourceMap(t *testing.T) {
	r := newResolver(pack.Files{"main.js": []byte(`import("./a/" + name) /*`), "a/*/ /*# sourceMappingURL=file:/outside.map */.js": nil})
	loaded, err := r.onLoad(api.OnLoadArgs{Namespace: spacePackage, Path: "main.js"})
	testenv.OK(t, err)
	testenv.Holds(t, *loaded.Contents, "outside.map")
	testenv.Lacks(t, *loaded.Contents, " sourceMappingURL=")
}
