//go:build unix

package userfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/internal/testenv"
)

func namesIn(t *testing.T, dir string) string {
	entries, err := os.ReadDir(dir)
	testenv.OK(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func TestWhatAKillLeavesIsSwept(t *testing.T) {
	dir := t.TempDir()
	// These have no lock, as after a kill.
	testenv.OK(t, createFile(filepath.Join(dir, temporaryPrefix+"file")))
	testenv.OK(t, os.MkdirAll(filepath.Join(dir, temporaryPrefix+"folder", "inner"), 0o700))
	testenv.OK(t, createFile(filepath.Join(dir, ".other")))
	testenv.OK(t, SaveFile(filepath.Join(dir, "saved"), nil))
	testenv.Equal(t, namesIn(t, dir), ".other saved")
}

func TestSweepSparesWhatIsInUse(t *testing.T) {
	dir := t.TempDir()
	folder, remove, err := TempDir(dir)
	testenv.OK(t, err)
	testenv.OK(t, Replace(filepath.Join(dir, "written"), func(io.Writer) error {
		Sweep(dir)
		return nil
	}))
	testenv.Equal(t, namesIn(t, dir), filepath.Base(folder)+" written")
	remove()
	testenv.Equal(t, namesIn(t, dir), "written")
}

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	testenv.OK(t, WriteFile(path, []byte("old")))
	err := Replace(path, func(file io.Writer) error {
		_, err := io.WriteString(file, "half")
		return errors.Join(err, io.ErrShortWrite)
	})
	testenv.Equal(t, errors.Is(err, io.ErrShortWrite), true)
	content, _ := os.ReadFile(path)
	testenv.Equal(t, string(content)+" in "+namesIn(t, dir), "old in file")
}
