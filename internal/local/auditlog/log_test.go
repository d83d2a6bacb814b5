package auditlog

import (
	"os"
	"sync"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func count(t *testing.T, log *Log) (records int) {
	testenv.OK(t, log.Read(func(abi.Record) error { records++; return nil }))
	return records
}

func TestManyWritersRotate(t *testing.T) {
	dir := t.TempDir()
	open := func() *Log {
		return &Log{dir: dir, maxBytes: 20 << 10, warn: func(message string) { t.Error(message) }}
	}
	write := func() {
		var writers sync.WaitGroup
		for range 10 {
			writers.Go(func() {
				log := open()
				defer log.Close()
				for range 100 {
					log.Write(t.Context(), abi.Record{Plugin: "p"})
				}
			})
		}
		writers.Wait()
	}
	write()
	testenv.Equal(t, count(t, open()), 1000)
	for range 5 {
		write()
	}
	rotated, err := open().rotated()
	testenv.OK(t, err)
	testenv.Equal(t, len(rotated), maxRotated)
}

func TestLinkedLog(t *testing.T) {
	log, elsewhere := New(t.TempDir(), func(message string) { t.Error(message) }), New(t.TempDir(), nil)
	defer log.Close()
	testenv.OK(t, os.WriteFile(elsewhere.Path(), nil, 0o600))
	testenv.OK(t, os.Symlink(elsewhere.Path(), log.Path()))
	log.Write(t.Context(), abi.Record{Plugin: "p"})
	testenv.Equal(t, count(t, log), 1)
	testenv.Equal(t, count(t, elsewhere), 1)
}

func TestCutLineCostsOneRecord(t *testing.T) {
	var warnings string
	log := New(t.TempDir(), func(message string) { warnings += message })
	defer log.Close()
	testenv.OK(t, os.WriteFile(log.Path(), []byte(`{"version":1,"plugin":"cu`), 0o600))
	log.Write(t.Context(), abi.Record{Plugin: "whole"})
	testenv.Equal(t, count(t, log), 1)
	testenv.Holds(t, warnings, "audit.jsonl:1: skipped")
}
