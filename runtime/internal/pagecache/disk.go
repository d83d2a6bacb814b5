package pagecache

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/internal/base/userfile"
)

const (
	// format starts each file. A file that starts otherwise is taken for a damaged one.
	format = "grotto cache 1"
	// maxFileBytes leaves room for the head of the largest entry.
	maxFileBytes = 2 * MaxBodyBytes
)

// disk keeps each entry in a file of its own, so that processes need no lock to share it. A file has
// a line with its format and checksum, a line of JSON, and then the body. A nil disk holds nothing.
type disk struct {
	// folders gives the folder of each kind, or "" if it cannot be used.
	folders  map[Kind]func() string
	maxBytes map[Kind]int64
}

func newDisk(dir string, maxBytes int64) *disk {
	if dir == "" || maxBytes <= 0 {
		return nil
	}
	// Pages are much smaller than their responses, and a search reads them all.
	d := &disk{folders: map[Kind]func() string{}, maxBytes: map[Kind]int64{Pages: maxBytes / 4, Responses: maxBytes * 3 / 4}}
	for kind := range d.maxBytes {
		d.folders[kind] = sync.OnceValue(func() string { return userfile.Cache(dir, string(kind)) })
	}
	return d
}

// path returns the file of an entry, or "" if there can be none.
func (d *disk) path(name name) string {
	if d == nil || d.folders[name.kind]() == "" {
		return ""
	}
	return filepath.Join(d.folders[name.kind](), string(name.key))
}

// firstLine ties a file's content to its name, so that it is no good under another.
func firstLine(name name, content []byte) string {
	return fmt.Sprintf("%s %s %08x", format, name.key, crc32.ChecksumIEEE(content))
}

func (d *disk) get(name name) (entry Entry, isFound bool) {
	path := d.path(name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return Entry{}, false
	}
	data, err := os.ReadFile(path)
	first, content, _ := bytes.Cut(data, []byte("\n"))
	if err != nil || string(first) != firstLine(name, content) {
		return Entry{}, false
	}
	head, body, _ := bytes.Cut(content, []byte("\n"))
	err = json.Unmarshal(head, &entry, jsontext.AllowInvalidUTF8(true))
	entry.Body = string(body)
	return entry, err == nil
}

// put reports whether the entry was written.
func (d *disk) put(name name, entry Entry) bool {
	path := d.path(name)
	if path == "" || int64(entry.Size()) > d.maxBytes[name.kind] {
		return false
	}
	content, err := json.Marshal(entry, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return false
	}
	content = append(append(content, '\n'), entry.Body...)
	userfile.Prune(filepath.Dir(path), d.maxBytes[name.kind])
	err = userfile.Replace(path, func(file io.Writer) error {
		_, err := fmt.Fprintf(file, "%s\n%s", firstLine(name, content), content)
		return err
	})
	return err == nil
}

func (d *disk) delete(name name) error { return os.RemoveAll(d.path(name)) }

func (d *disk) list(kind Kind) (names []name) {
	files, _ := os.ReadDir(d.path(name{kind: kind})) // A folder that cannot be read has no entries.
	for _, file := range files {
		if len(file.Name()) == 2*sha256.Size {
			names = append(names, name{kind, Key(file.Name())})
		}
	}
	return names
}
