// Package mirror saves the pages of a crawl as Markdown files, in folders like those of their site.
package mirror

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/job"
)

const (
	maxNameBytes = 100
	// maxNameTries bounds the search for a name that no other file has.
	maxNameTries = 10_000
)

// A Folder is where pages are saved. Nothing is written outside it, whatever a URL says.
type Folder struct{ root *os.Root }

// Open makes the folder if need be.
func Open(dir string) (*Folder, error) {
	err := os.MkdirAll(dir, 0o777)
	var root *os.Root
	if err == nil {
		root, err = os.OpenRoot(dir)
	}
	if err != nil {
		return nil, abi.Errorf(abi.CodeInvalidInput, "pages cannot be saved in %s: %w", dir, err)
	}
	return &Folder{root}, nil
}

// Close lets go of the folder.
func (f *Folder) Close() error { return f.root.Close() }

// Save writes a page under a head that has its URL and title, and returns the file's path.
// It replaces an earlier copy of the same page, and no other file.
func (f *Folder) Save(page job.CrawledPage) (string, error) {
	start := "---\nurl: " + strconv.Quote(page.URL) + "\n"
	text := start + "title: " + strconv.Quote(page.Title) + "\n---\n\n" + page.Markdown + "\n"
	if page.Truncated {
		text += fmt.Sprintf("\n(cut: fetch it with --offset %d to read on)\n", page.NextOffset)
	}
	stem := stemOf(page.URL)
	if err := f.root.MkdirAll(filepath.Dir(stem), 0o777); err != nil {
		return "", f.failure(err)
	}
	name := stem + ".md"
	for number := 2; !f.isFree(name, start); number++ {
		if number == maxNameTries {
			return "", f.failure(fmt.Errorf("every name like %s is taken", name))
		}
		name = fmt.Sprintf("%s-%d.md", stem, number)
	}
	if err := f.root.WriteFile(name, []byte(text), 0o666); err != nil {
		return "", f.failure(err)
	}
	return filepath.Join(f.root.Name(), name), nil
}

func (f *Folder) failure(err error) error {
	return abi.Errorf(abi.CodeInvalidInput, "a page cannot be saved in %s: %w", f.root.Name(), err)
}

// isFree reports whether there is no file of a name, or one that starts with a text.
func (f *Folder) isFree(name, start string) bool {
	file, err := f.root.Open(name)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	found, _ := io.ReadAll(io.LimitReader(file, int64(len(start)))) // What cannot be read is not ours.
	return bytes.Equal(found, []byte(start))
}

// stemOf returns the path of a page's file, without its extension.
func stemOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "page"
	}
	location := parsed.Path + parsed.Fragment
	if location == "" || strings.HasSuffix(location, "/") {
		location += "index"
	}
	if extension := path.Ext(location); slices.Contains([]string{".html", ".htm", ".php", ".md"}, extension) {
		location = strings.TrimSuffix(location, extension)
	}
	var names []string
	for name := range strings.FieldsFuncSeq(location, func(char rune) bool { return char == '/' }) {
		names = append(names, safeName(name))
	}
	if parsed.RawQuery != "" && len(names) > 0 {
		names[len(names)-1] += "_" + safeName(parsed.RawQuery)
	}
	return cmp.Or(filepath.Join(names...), "index")
}

// safeName returns a name that every system takes, and that is not hidden, as .git would be.
func safeName(name string) string {
	name = strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsDigit(char) || strings.ContainsRune(".-", char) {
			return char
		}
		return '_'
	}, name[:min(len(name), maxNameBytes)])
	// A folder may not have the name of a page's file, nor Windows any file that of a device.
	if strings.HasSuffix(name, ".") || strings.HasSuffix(name, ".md") || !filepath.IsLocal(name) {
		name += "_"
	}
	if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "-") {
		name = "_" + name
	}
	return name
}
