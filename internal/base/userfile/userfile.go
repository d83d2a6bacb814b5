// Package userfile makes folders and files that only their user can read or change.
package userfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Cache returns the path of a folder inside dir, making it if need be. What is cached is
// trusted, so it returns "" if there is no such folder that others cannot change.
func Cache(dir, name string) string {
	path := filepath.Join(dir, name)
	if dir == "" || os.MkdirAll(path, 0o700) != nil || !isGuarded(dir, path) {
		return ""
	}
	return path
}

// WriteFile replaces a file in one step, so that a reader or a kill sees the old
// content or the new. It suits what can be made again; see [SaveFile].
func WriteFile(path string, data []byte) error {
	return Replace(path, func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	})
}

// SaveFile is [WriteFile] for what must also survive a loss of power.
func SaveFile(path string, data []byte) error {
	return replace(path, func(file *os.File) error {
		if _, err := file.Write(data); err != nil {
			return err
		}
		return file.Sync()
	})
}

// Replace is [WriteFile] for content that write gives in pieces. If write fails, the file is left as it was.
func Replace(path string, write func(io.Writer) error) error {
	return replace(path, func(file *os.File) error { return write(file) })
}

func replace(path string, write func(*os.File) error) error {
	temporary, remove, err := makeTemporary(filepath.Dir(path), createFile)
	if err != nil {
		return err
	}
	defer remove()
	file, err := os.OpenFile(temporary, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// Prune removes the oldest files of a cache until it is within maxBytes. It
// looks at most once a minute, since it reads the whole folder.
func Prune(dir string, maxBytes int64) {
	stamp := filepath.Join(dir, "pruned")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < time.Minute {
		return
	}
	if WriteFile(stamp, nil) != nil {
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
		maxBytes -= file.Size()
		if maxBytes < 0 {
			os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
