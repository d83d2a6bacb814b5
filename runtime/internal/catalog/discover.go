package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Discover lists the packages in each of dirs, in order and with no grants. The warnings say what was skipped.
func Discover(dirs ...string) (sources []Source, warnings []string) {
	pathsByName := map[string]string{}
	for _, dir := range dirs {
		parent, entries, err := readDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			warnings = append(warnings, fmt.Sprintf("skipped the packages in %s: %v", dir, err))
		}
		sources = slices.Grow(sources, len(entries))
		for _, entry := range entries {
			name := entry.Name()
			path, err := packageDir(parent, entry)
			winner, isTaken := pathsByName[name]
			switch {
			case err != nil:
				warnings = append(warnings, fmt.Sprintf("skipped package %q: its link is broken: %v", name, err))
			case path == "" || path == winner:
			case isTaken:
				warnings = append(warnings, fmt.Sprintf("skipped package %s: %s has the same name, and comes first", path, winner))
			default:
				pathsByName[name] = path
				sources = append(sources, Source{Name: name, Dir: path})
			}
		}
	}
	return sources, warnings
}

// readDir returns the real path of a folder, and its entries.
func readDir(dir string) (string, []fs.DirEntry, error) {
	path, err := realPath(dir)
	if err != nil {
		return "", nil, err
	}
	entries, err := os.ReadDir(path)
	return path, entries, err
}

// packageDir returns the real path of the package that an entry is or links to, and "" if it is no package.
func packageDir(parent string, entry fs.DirEntry) (string, error) {
	name := entry.Name()
	if strings.HasPrefix(name, ".") || name == "node_modules" || entry.Type().IsRegular() {
		return "", nil
	}
	if entry.IsDir() {
		return filepath.Join(parent, name), nil
	}
	path, err := realPath(filepath.Join(parent, name))
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", nil
	}
	return path, nil
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
