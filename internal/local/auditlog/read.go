package auditlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
)

// Read gives each record to visit, oldest first, until visit fails. A damaged
// line, such as a full disk leaves, costs a warning and no other record.
func (l *Log) Read(visit func(abi.Record) error) error {
	paths, err := l.rotated()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, path := range append(paths, l.Path()) {
		if err := l.readFile(path, visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (l *Log) readFile(path string, visit func(abi.Record) error) error {
	file, err := openShared(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 2*maxFileBytes)
	for number := 1; lines.Scan(); number++ {
		// The record after a cut one shares its line. No string holds a bare quote,
		// and no other object begins with a version, so this finds where the last record starts.
		start := bytes.LastIndex(lines.Bytes(), []byte(`{"version":`))
		var stored line
		err := json.Unmarshal(lines.Bytes()[max(start, 0):], &stored)
		readable := err == nil && stored.Version == formatVersion
		if !readable || start > 0 {
			l.warn(fmt.Sprintf("%s:%d: skipped a record that is damaged, or from a newer grotto", path, number))
		}
		if readable {
			if err := visit(stored.Record); err != nil {
				return err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}
