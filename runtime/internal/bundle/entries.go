package bundle

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/pack"
)

const (
	sibylEntry = "main.js"
	// maxManifestBytes bounds the package's own package.json, which is parsed outside the child.
	maxManifestBytes = 1 << 20
	// maxVersionChars is npm's limit.
	maxVersionChars = 256
)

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

func invalid(format string, args ...any) *abi.Error {
	return abi.Errorf(abi.CodeInvalidPlugin, format, args...)
}

func readMain(files pack.Files) (main, version string, err error) {
	data, ok := files["package.json"]
	if !ok {
		hint := `add a main.js, or a package.json whose "main" names the module`
		if likely := likelyEntry(files); likely != "" {
			hint = fmt.Sprintf(`add a package.json that holds {"main": %q}`, likely)
		}
		return "", "", invalid("it has no entry file: neither main.js nor package.json").WithHint("%s", hint)
	}
	if len(data) > maxManifestBytes {
		return "", "", invalid("its package.json is larger than %d MiB", maxManifestBytes>>20)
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
	_, exists := files[main]
	switch {
	case fields.Main == "":
		err = invalid(`its package.json has no "main", and there is no main.js`).
			WithHint(`add "main": %q, or whichever file exports the plugin`, cmp.Or(likelyEntry(files), "index.js"))
	case path.IsAbs(main) || strings.HasPrefix(main, "../"):
		err = invalid(`the "main" of its package.json, %.200q, is outside the package`, fields.Main)
	case !exists:
		err = invalid(`the "main" of its package.json, %.200q, does not exist`, fields.Main).
			WithHint("name the exact file; TypeScript needs no build step, so it may be a .ts file")
	}
	return main, fmt.Sprintf("%.*s", maxVersionChars, version), err
}

// likelyEntry returns the file that an author probably meant for the entry, or "".
func likelyEntry(files pack.Files) string {
	for _, stem := range []string{"index", "main", "src/index", "src/main"} {
		for _, extension := range extensions {
			if _, ok := files[stem+extension]; ok && extension != ".json" {
				return stem + extension
			}
		}
	}
	return ""
}
