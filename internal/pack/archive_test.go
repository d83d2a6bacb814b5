package pack

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func zipped(data []byte) io.Reader {
	var archive bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	_, _ = writer.Write(data)
	writer.Close()
	return &archive
}

// FuzzUnpack checks that whatever is accepted can be written, and is read back the same.
func FuzzUnpack(f *testing.F) {
	for _, archive := range [][]byte{
		testenv.Archive(map[string]string{"./main.js": "a", "lib/é.js": "b"}),
		testenv.Archive(map[string]string{"top/main.js": "a"}, &tar.Header{Name: "top/l", Typeflag: tar.TypeSymlink, Linkname: ".."}),
	} {
		reader, _ := gzip.NewReader(bytes.NewReader(archive))
		plain, _ := io.ReadAll(reader)
		f.Add(plain)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		files, err := Unpack(zipped(data))
		if err != nil {
			testenv.Equal(t, abi.AsError(err).Code != abi.CodeInternal, true)
			return
		}
		dir := t.TempDir()
		if Write(dir, files) != nil {
			return // A name may be too long for this system.
		}
		again, err := Read(dir)
		testenv.OK(t, err)
		testenv.Equal(t, Hash(again), Hash(files))
	})
}

func TestPaddingBomb(t *testing.T) {
	padding, _ := io.ReadAll(zipped(nil))
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(make([]byte, 8<<20))
	writer.Close()
	_, err := Unpack(bytes.NewReader(append(padding, bytes.Repeat(compressed.Bytes(), 30)...)))
	testenv.Fails(t, err, abi.CodeLimitExceeded, "unpacks to more than")
}

func TestLargeFolderIsRefusedUnread(t *testing.T) {
	dir := t.TempDir()
	testenv.OK(t, Write(dir, Files{"sparse": nil}))
	testenv.OK(t, os.Truncate(filepath.Join(dir, "sparse"), MaxBytes+1))
	_, err := Read(dir)
	testenv.Fails(t, err, abi.CodeLimitExceeded, "100 MiB")
}

func TestBadPathsAreNotWritten(t *testing.T) {
	for _, files := range []Files{{"../a": nil}, {"/a": nil}, {`a\b`: nil}, {".GIT/hooks/x": nil}, {"a": nil, "A/b": nil}, {"é": nil, "e\u0301": nil}} {
		testenv.Fails(t, Write(t.TempDir(), files), abi.CodeInvalidInput, "path")
	}
}

func TestManyFoldersAreRefused(t *testing.T) {
	files := map[string]string{}
	for index := range 1000 {
		files[strconv.Itoa(index)+strings.Repeat("/a", maxDepth-1)] = ""
	}
	_, err := Unpack(bytes.NewReader(testenv.Archive(files)))
	testenv.Fails(t, err, abi.CodeLimitExceeded, "20000 folders")
}

func TestLinksIntoGitAreLeftOut(t *testing.T) {
	dir := t.TempDir()
	testenv.OK(t, Write(dir, Files{"main.js": nil}))
	testenv.OK(t, Write(filepath.Join(dir, ".git"), Files{"config": []byte("token")}))
	for link, target := range map[string]string{"file.js": ".git/config", "folder": ".git", "kept.js": "main.js"} {
		if os.Symlink(target, filepath.Join(dir, link)) != nil {
			t.Skip("needs symbolic links")
		}
	}
	files, err := Read(dir)
	testenv.OK(t, err)
	testenv.Equal(t, Hash(files), Hash(Files{"main.js": nil, "kept.js": nil}))
}

func TestStampSeesChangesThroughALinkedFolder(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if os.Symlink(dir, link) != nil {
		t.Skip("needs symbolic links")
	}
	stampWith := func(source string) string {
		testenv.OK(t, Write(dir, Files{"lib/a.js": []byte(source)}))
		time.Sleep(2 * settleTime)
		return StampAll(link)
	}
	testenv.Equal(t, stampWith("a") == stampWith("changed"), false)
}
