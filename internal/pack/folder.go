package pack

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxDepth bounds the nesting of folders, which links can make endless.
const maxDepth = 32

// Read reads the package in a folder. It leaves out .git, whatever is not a
// regular file, and links that lead outside the folder or into .git.
func Read(dir string) (Files, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	// List first, so that a package past a limit is refused before it is read.
	list := listing{root: root, sizes: map[string]int64{}}
	if err := list.folder(".", nil); err != nil {
		return nil, err
	}
	files := make(Files, len(list.sizes))
	for name, size := range list.sizes {
		files[name], err = readFile(root.FS(), name, size)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

type listing struct {
	root    *os.Root
	sizes   map[string]int64
	files   Tally
	folders Tally
}

// folder lists dir, which lies inside each of parents.
func (l *listing) folder(dir string, parents []fs.FileInfo) error {
	self, err := l.root.Stat(dir)
	if err != nil {
		return err
	}
	for _, parent := range parents {
		if os.SameFile(parent, self) {
			return nil
		}
	}
	if len(parents) >= maxDepth {
		return fmt.Errorf("%s is more than %d folders deep", dir, maxDepth)
	}
	if err := l.folders.Add(0); err != nil {
		return err
	}
	entries, err := fs.ReadDir(l.root.FS(), dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		info, err := l.root.Stat(name)
		switch {
		case IsIgnored(entry.Name()), entry.Type()&fs.ModeSymlink != 0 && (err != nil || l.leadsToIgnored(name)):
			continue
		case err != nil:
		case info.IsDir():
			err = l.folder(name, append(parents, self))
		case info.Mode().IsRegular():
			l.sizes[name] = info.Size()
			err = l.files.Add(info.Size())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leadsToIgnored reports whether a link's target is no part of the package. A .git folder can hold its owner's tokens.
func (l *listing) leadsToIgnored(link string) bool {
	top, topErr := filepath.EvalSymlinks(l.root.Name())
	target, targetErr := filepath.EvalSymlinks(filepath.Join(top, link))
	inside, err := filepath.Rel(top, target)
	if errors.Join(topErr, targetErr, err) != nil {
		return true
	}
	// The file system may fold case.
	return slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(inside)), "/"), ".git")
}

// readFile reads no more than the size that was counted.
func readFile(system fs.FS, name string, size int64) ([]byte, error) {
	file, err := system.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, size)
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	return data, nil
}

// ReadFS reads the package at the root of a file system. It leaves out .git, links and whatever else is not a regular file.
func ReadFS(system fs.FS) (Files, error) {
	files := Files{}
	var fileTally, folderTally Tally
	err := fs.WalkDir(system, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && IsIgnored(entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
			return folderTally.Add(0)
		case !entry.Type().IsRegular() || IsIgnored(entry.Name()):
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if err := fileTally.Add(info.Size()); err != nil {
			return err
		}
		files[name], err = readFile(system, name, info.Size())
		return err
	})
	return files, err
}
