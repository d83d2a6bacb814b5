package pdf

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/grotto-run/grotto/internal/base/userfile"
)

// The cache holds native code and tables that point into it. wazero checks only the code, and a damaged table crashes
// the reader in the middle of a good PDF. So each file has a checksum beside it, and is loaded only if that matches.
const checksumSuffix = ".sum"

// removeDamaged leaves in the cache only files that match their checksums, and those that others are writing.
func removeDamaged(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, checksumSuffix) {
			return err
		}
		if isTemporary(path) {
			info, err := entry.Info()
			if err != nil || time.Since(info.ModTime()) < maxTime {
				return nil
			}
		}
		recorded, err := os.ReadFile(path + checksumSuffix)
		if err == nil && bytes.Equal(recorded, checksum(path)) {
			return nil
		}
		if err := os.RemoveAll(path + checksumSuffix); err != nil {
			return err
		}
		return os.RemoveAll(path)
	})
}

// recordChecksums gives one to each file that is new, and reports whether there was any.
// A failure only costs the next reader a compilation.
func recordChecksums(dir string) (foundNew bool) {
	paths, _ := fs.Glob(os.DirFS(dir), "*/*")
	for _, path := range paths {
		path = filepath.Join(dir, path)
		if strings.HasSuffix(path, checksumSuffix) || isTemporary(path) {
			continue
		}
		if _, err := os.Stat(path + checksumSuffix); err != nil {
			_ = userfile.WriteFile(path+checksumSuffix, checksum(path))
			foundNew = true
		}
	}
	return foundNew
}

// isTemporary knows the names under which wazero and package userfile write.
func isTemporary(path string) bool {
	return strings.HasSuffix(path, ".tmp") || strings.HasPrefix(filepath.Base(path), ".")
}

// checksum returns the size and CRC of a file. That of a file that cannot be read matches no record.
func checksum(path string) []byte {
	sum := crc32.NewIEEE()
	var size int64
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		size, err = io.Copy(sum, file)
	}
	if err != nil {
		return fmt.Append(nil, "unreadable at ", time.Now().UnixNano())
	}
	return fmt.Appendf(nil, "%d %08x\n", size, sum.Sum32())
}
