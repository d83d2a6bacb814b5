// Package userfile makes folders and files that only their user can read or change.
package userfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Cache returns the path of a folder inside dir, making it if need be. It returns
// "" if there is no such folder that others cannot change: what is cached is trusted.
func Cache(dir, name string) string {
	path := filepath.Join(dir, name)
	if dir == "" || os.MkdirAll(path, 0o700) != nil || !isGuarded(dir, path) {
		return ""
	}
	return path
}

// WriteFile replaces a file in one step, so that a reader or a kill sees the old
// content or the new. It suits what can be made again; see [SaveFile].
func WriteFile(path string, data []byte) error { return replace(path, data, false) }

// SaveFile is [WriteFile] for what must also survive a loss of power.
func SaveFile(path string, data []byte) error { return replace(path, data, true) }

func replace(path string, data []byte, durable bool) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if durable && err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}

// Prune removes the oldest files of a cache until it is within maxBytes. It
// looks at most once a minute, since it reads the whole folder.
func Prune(dir string, maxBytes int64) {
	stamp := filepath.Join(dir, "pruned")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < time.Minute || WriteFile(stamp, nil) != nil {
		return
	}
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if maxBytes -= file.Size(); maxBytes < 0 {
			os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
