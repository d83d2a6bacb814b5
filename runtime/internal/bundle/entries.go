package bundle

import (
	"path"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/pack"
)

const sibylEntry = "main.js"

// Entries returns the modules that declare a package's plugins, main.js first,
// and its version. A bad package.json is an error only where there is no main.js.
func Entries(files pack.Files) (entries []string, version string, err error) {
	if _, ok := files[sibylEntry]; ok {
		entries = append(entries, sibylEntry)
	}
	main, version, err := readMain(files)
	if err == nil && main != sibylEntry {
		entries = append(entries, main)
	}
	if len(entries) > 0 {
		return entries, version, nil
	}
	problem := abi.AsError(err)
	problem.Code = abi.CodeInvalidPlugin
	return nil, version, problem
}

func readMain(files pack.Files) (main, version string, err error) {
	invalid := func(format string, args ...any) *abi.Error { return abi.Errorf(abi.CodeInvalidPlugin, format, args...) }
	data, ok := files["package.json"]
	if !ok {
		return "", "", invalid("it has no entry file: neither main.js nor package.json").
			WithHint(`add a main.js, or a package.json whose "main" names the module`)
	}
	var fields struct {
		Main    string `json:"main"`
		Version any    `json:"version"`
	}
	if err := jsonfile.Lenient("package.json", data, &fields); err != nil {
		return "", "", err
	}
	version, _ = fields.Version.(string)
	main = path.Clean(strings.ReplaceAll(fields.Main, `\`, "/"))
	switch _, ok := files[main]; {
	case fields.Main == "":
		err = invalid(`its package.json has no "main", and there is no main.js`).WithHint(`add "main": "index.js", or whichever file exports the plugin`)
	case path.IsAbs(main) || strings.HasPrefix(main, "../"):
		err = invalid(`the "main" of its package.json, %.200q, is outside the package`, fields.Main)
	case !ok:
		err = invalid(`the "main" of its package.json, %.200q, does not exist`, fields.Main).
			WithHint("name the exact file; TypeScript needs no build step, so it may be a .ts file")
	}
	return main, version, err
}
