package pack

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// settleTime is longer than the step of the clock that dates a file. A file
// changed more lately than that could change again and keep its date.
const settleTime = 20 * time.Millisecond

type stamper struct {
	hash   hash.Hash
	newest int64
}

func (s *stamper) add(name string, info fs.FileInfo) {
	changed := changeTime(info)
	s.newest = max(s.newest, changed)
	record := binary.AppendVarint(binary.AppendVarint(append([]byte(name), 0), info.Size()), changed)
	s.hash.Write(binary.AppendVarint(record, info.ModTime().UnixNano()))
}

func (s *stamper) sum() string {
	if age := time.Since(time.Unix(0, s.newest)); age < settleTime && age > -settleTime {
		return ""
	}
	return hex.EncodeToString(s.hash.Sum(nil)[:12])
}

// Stamp returns text that changes when a file is added to the top of a package's
// folder or one of the named files changes. It reads no file, and is "" if that cannot be told.
func Stamp(dir string, names []string) string {
	s := &stamper{hash: sha256.New()}
	for _, name := range append([]string{"."}, names...) {
		info, err := os.Stat(dir + string(filepath.Separator) + name)
		if err != nil {
			return ""
		}
		s.add(name, info)
	}
	return s.sum()
}

// StampAll is [Stamp] for every file of a package.
func StampAll(dir string) string {
	s := &stamper{hash: sha256.New()}
	count := 0
	// With the separator, a folder that is itself a link is entered.
	err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		count++
		if err != nil || count > 2*MaxFiles {
			return fs.ErrInvalid
		}
		if entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err == nil {
			s.add(path, info)
		}
		return err
	})
	if err != nil {
		return ""
	}
	return s.sum()
}
