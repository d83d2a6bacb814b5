package pack

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// maxArchiveBytes bounds an unpacked archive, with the headers and padding that no [Tally] sees.
const maxArchiveBytes = MaxBytes + 2*MaxFiles*(2<<10)

// Unpack reads a package from a .tar.gz. If all its files are in one folder, that folder is the package.
func Unpack(archive io.Reader) (Files, error) {
	// Empty blocks unpack to nothing, so the packed bytes need a bound of their own.
	unzipped, err := gzip.NewReader(io.LimitReader(archive, 2*maxArchiveBytes))
	if err != nil {
		return nil, malformed(err)
	}
	bounded := &io.LimitedReader{R: unzipped, N: maxArchiveBytes}
	files, err := readEntries(tar.NewReader(bounded))
	if err == nil {
		// Gzip's checksum comes last.
		_, err = io.Copy(io.Discard, bounded)
	}
	_, ours := errors.AsType[*abi.Error](err)
	switch {
	case bounded.N <= 0:
		return nil, abi.Errorf(abi.CodeLimitExceeded, "the archive unpacks to more than %d MiB", MaxBytes>>20)
	case ours:
		return nil, err
	case err != nil:
		return nil, malformed(err)
	case len(files) == 0:
		return nil, malformed(errors.New("it holds no file"))
	}
	if err := CheckPaths(files); err != nil {
		return nil, err
	}
	return withoutTopFolder(files), nil
}

func malformed(cause error) error {
	return abi.Errorf(abi.CodeInvalidInput, "the package is not a whole .tar.gz: %w", cause).
		WithHint("make one with: tar -czf package.tar.gz -C FOLDER .")
}

func readEntries(entries *tar.Reader) (Files, error) {
	files := Files{}
	var tally, folders Tally
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		name := strings.TrimPrefix(entry.Name, "./")
		// A header can hold a name of a megabyte. One in an ignored folder may be longer than a file's.
		if len(name) > 4*maxPathBytes {
			return nil, notPlain(name)
		}
		parts := strings.Split(name, "/")
		_, repeated := files[name]
		switch {
		case slices.Contains(parts, "..") || path.IsAbs(name):
			err = abi.Errorf(abi.CodeInvalidInput, "the path %.200q leads out of the package", name)
		case entry.Typeflag == tar.TypeDir || entry.Typeflag == tar.TypeXGlobalHeader,
			slices.ContainsFunc(parts, IsIgnored), isAddedByTools(name):
			err = folders.Add(entry.Size)
		case entry.Typeflag != tar.TypeReg:
			err = abi.Errorf(abi.CodeInvalidInput, "%.200q is a link, or otherwise not a regular file", name).
				WithHint("tar's --dereference and --hard-dereference store files in place of links")
		case repeated:
			err = abi.Errorf(abi.CodeInvalidInput, "the archive holds %.200q twice", name)
		default:
			err = tally.Add(entry.Size)
			if err == nil {
				files[name], err = io.ReadAll(entries)
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

// isAddedByTools reports whether a file is one that macOS's tar adds for each other, or npm's link to a program.
func isAddedByTools(name string) bool {
	return strings.HasPrefix(path.Base(name), "._") || strings.HasSuffix(path.Dir(name), "node_modules/.bin")
}

func withoutTopFolder(files Files) Files {
	inner, top := Files{}, ""
	for name, data := range files {
		folder, rest, nested := strings.Cut(name, "/")
		if !nested || top != "" && folder != top {
			return files
		}
		inner[rest], top = data, folder
	}
	return inner
}
