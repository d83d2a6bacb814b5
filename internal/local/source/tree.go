package source

import (
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/grotto-run/grotto/internal/pack"
)

// readTree returns the regular files under a tree.
func readTree(tree *object.Tree) (Fetched, error) {
	w := walker{Fetched: Fetched{Files: pack.Files{}}}
	err := w.folder(tree, "")
	return w.Fetched, err
}

// A walker counts folders too, since a few trees can name billions of them.
type walker struct {
	Fetched
	files, folders pack.Tally
}

func (w *walker) folder(tree *object.Tree, prefix string) error {
	seen := map[string]bool{}
	for _, entry := range tree.Entries {
		// Of two entries with one name, a reviewer might be shown one while the other is installed.
		if seen[entry.Name] {
			return invalid("the commit has two entries named %.200q", prefix+entry.Name)
		}
		seen[entry.Name] = true
		if err := w.entry(tree, entry, prefix+entry.Name); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) entry(tree *object.Tree, entry object.TreeEntry, name string) error {
	switch {
	case entry.Name == "" || entry.Name == "." || entry.Name == ".." || strings.Contains(entry.Name, "/"):
		return invalid("the path %.200q is not a plain one inside the package", name)
	case pack.IsIgnored(entry.Name):
		return nil
	case entry.Mode == filemode.Dir:
		if err := w.folders.Add(int64(len(name))); err != nil {
			return err
		}
		inner, err := tree.Tree(entry.Name)
		if err != nil {
			return err
		}
		return w.folder(inner, name+"/")
	case entry.Mode.IsRegular() || entry.Mode == filemode.Executable:
		return w.file(tree, entry, name)
	}
	w.Skipped = append(w.Skipped, name)
	return w.files.Add(0)
}

func (w *walker) file(tree *object.Tree, entry object.TreeEntry, name string) error {
	// The size is known without unpacking the file.
	size, err := tree.Size(entry.Name)
	if err != nil {
		return err
	}
	if err := w.files.Add(size); err != nil {
		return err
	}
	file, err := tree.TreeEntryFile(&entry)
	if err != nil {
		return err
	}
	content, err := file.Reader()
	if err != nil {
		return err
	}
	defer content.Close()
	w.Files[name], err = io.ReadAll(io.LimitReader(content, size))
	return err
}
