package qjs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tetratelabs/wazero"

	"github.com/grotto-run/grotto/internal/base/userfile"
)

// wazero decodes and validates a binary even when its cache holds the compiled
// code, and that would be most of a command's time. So the compiled code is
// filed under the name of the binary's outline, which has no code to validate.
//
// Beside wazero's entry is a file of ours: a seal, the entry's path, a newline
// and the outline.

// sealedBytes covers the table at the head of an entry, which wazero's own checksum does not.
const sealedBytes = 32 << 10

var errStale = errors.New("the cached engine is stale or damaged")

func outlinePath(dir string) string { return filepath.Join(dir, Build[:16]+".outline") }

func loadCached(dir string) (*Engine, error) {
	userfile.Sweep(dir)
	stored, err := os.ReadFile(outlinePath(dir))
	if err != nil || len(stored) < sha256.Size {
		return nil, errStale
	}
	record := stored[sha256.Size:]
	entry, binary, _ := bytes.Cut(record, []byte("\n"))
	want, err := seal(filepath.Join(dir, string(entry)), record)
	if err != nil || !bytes.HasPrefix(stored, want) {
		return nil, errStale
	}
	engine, err := compile(binary, dir)
	if err != nil {
		return nil, err
	}
	// If wazero missed, as on another CPU, it has compiled the outline, whose probe traps.
	ctx := context.Background()
	module, err := engine.runtime.InstantiateModule(ctx, engine.compiled, wazero.NewModuleConfig().WithName(""))
	if err == nil {
		_, err = module.ExportedFunction(exportProbe.name()).Call(ctx)
		module.Close(ctx)
	}
	if err != nil {
		engine.Close()
		return nil, err
	}
	return engine, nil
}

func compileAndCache(dir string, binary, outline []byte) (*Engine, error) {
	staging, remove, err := userfile.TempDir(dir)
	if err != nil {
		return nil, err
	}
	defer remove()
	hollow, entry, err := compileAlone(outline, filepath.Join(staging, "outline"))
	if err != nil {
		return nil, err
	}
	hollow.Close()
	engine, compiled, err := compileAlone(binary, filepath.Join(staging, "whole"))
	if err != nil {
		return nil, err
	}
	// If this fails, the next run compiles again.
	_ = store(dir, filepath.Join(staging, "whole", compiled), entry, outline)
	return engine, nil
}

// store moves compiled code to where wazero looks for the outline's entry, and writes our file beside it.
func store(dir, compiled, entry string, outline []byte) error {
	record := append([]byte(entry+"\n"), outline...)
	sealed, err := seal(compiled, record)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, entry)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.Rename(compiled, path); err != nil {
		return err
	}
	return userfile.WriteFile(outlinePath(dir), append(sealed, record...))
}

// compileAlone compiles into an empty cache, and returns the path in it of the one entry.
func compileAlone(binary []byte, dir string) (*Engine, string, error) {
	engine, err := compile(binary, dir)
	if err != nil {
		return nil, "", err
	}
	if folders, _ := os.ReadDir(dir); len(folders) == 1 {
		if files, _ := os.ReadDir(filepath.Join(dir, folders[0].Name())); len(files) == 1 {
			return engine, filepath.Join(folders[0].Name(), files[0].Name()), nil
		}
	}
	engine.Close()
	return nil, "", errors.New("wazero cached nothing")
}

// seal hashes our record with the size and both ends of wazero's entry.
func seal(entry string, record []byte) ([]byte, error) {
	file, err := os.Open(entry)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	fmt.Fprintln(hash, info.Size())
	hash.Write(record)
	part := make([]byte, sealedBytes)
	for _, offset := range []int64{0, info.Size() - sealedBytes} {
		if _, err := file.ReadAt(part, offset); err != nil {
			return nil, err
		}
		hash.Write(part)
	}
	return hash.Sum(nil), nil
}
