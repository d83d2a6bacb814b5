package pack

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/grotto-run/grotto/abi"
)

// CheckName fails for a name that cannot be that of an installed package.
func CheckName(name string) error {
	isPlain := func(char rune) bool {
		return unicode.IsLetter(char) || unicode.IsDigit(char) || strings.ContainsRune("._-", char)
	}
	isWellFormed := name != "" && len(name) <= 100 && strings.TrimFunc(name, isPlain) == ""
	switch {
	case !isWellFormed || name[0] == '.' || name[0] == '-' || name == "node_modules":
		return abi.Errorf(abi.CodeInvalidInput, "%.100q cannot be a package's name", name).
			WithHint("a name has up to 100 letters, digits, dots, dashes and underscores, and starts with no dot or dash")
	case strings.HasPrefix(strings.ToLower(name), "builtin"):
		return abi.Errorf(abi.CodeInvalidInput, `%q starts with "builtin", which is reserved`, name).
			WithHint("choose another name")
	}
	return nil
}

// IsIgnored reports whether a file or folder of a name is no part of a package.
func IsIgnored(name string) bool { return name == ".git" || name == ".DS_Store" }

// maxPathBytes bounds the path of a file inside its package.
const maxPathBytes = 1024

// CheckPaths fails unless the files can be written, on any system, as just that many files inside one folder.
func CheckPaths(files Files) error {
	// spellings holds each path under the form that it has where case and accents are folded. A folder's ends in "/".
	spellings := map[string]string{}
	folders := 0
	for name := range files {
		if !isPlainPath(name) {
			return notPlain(name)
		}
		for spelling := name; spelling != ""; spelling, _ = path.Split(strings.TrimSuffix(spelling, "/")) {
			folded := strings.ToLower(strings.ToUpper(norm.NFC.String(strings.TrimSuffix(spelling, "/"))))
			other, seen := spellings[folded]
			if other == spelling {
				break
			}
			if seen {
				const clash = "the paths %.200q and %.200q are the same on some systems"
				return abi.Errorf(abi.CodeInvalidInput, clash, min(other, spelling), max(other, spelling)).
					WithHint("rename one of them")
			}
			spellings[folded] = spelling
			if spelling != name {
				folders++
			}
		}
		// [Read] has the same limit, and counts the package's own folder too.
		if folders >= MaxFiles {
			return abi.Errorf(abi.CodeLimitExceeded, "the package has more than %d folders", MaxFiles)
		}
	}
	return nil
}

func isPlainPath(name string) bool {
	if len(name) > maxPathBytes || strings.Count(name, "/") >= maxDepth || strings.ContainsAny(name, "\\\x00") {
		return false
	}
	isInGit := strings.Contains(strings.ToLower("/"+name+"/"), "/.git/")
	return fs.ValidPath(name) && filepath.IsLocal(name) && name != "." && !isInGit
}

func notPlain(name string) error {
	return abi.Errorf(abi.CodeInvalidInput, "the path %.200q is not a plain one inside the package", name)
}

// Write makes a folder that holds the files.
func Write(dir string, files Files) error {
	if err := errors.Join(CheckPaths(files), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, data := range files {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.WriteFile(name, data, 0o600)); err != nil {
			return err
		}
	}
	return nil
}
