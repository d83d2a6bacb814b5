package sqlstore

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/memstore"
	"github.com/grotto-run/grotto/internal/testenv"
)

func newFile(t *testing.T) *File {
	file := &File{Path: filepath.Join(t.TempDir(), "a file?.db")}
	t.Cleanup(file.Close)
	return file
}

func TestStores(t *testing.T) {
	t.Run("file", func(t *testing.T) { testenv.CheckStore(t, newFile(t)) })
	t.Run("memory", func(t *testing.T) { testenv.CheckStore(t, new(memstore.Store)) })
}

func TestOnlyAWriteMakesTheFile(t *testing.T) {
	file := newFile(t)
	_, err := file.Get(t.Context(), "p", "k")
	testenv.OK(t, err)
	testenv.OK(t, file.Drop(t.Context(), "p"))
	entries, _ := os.ReadDir(filepath.Dir(file.Path))
	testenv.Equal(t, len(entries), 0)

	testenv.OK(t, os.WriteFile(file.Path, []byte(strings.Repeat("not a database", 100)), 0o600))
	_, err = file.Get(t.Context(), "p", "k")
	testenv.Fails(t, err, abi.CodeInternal, "cannot be used", "If it is damaged")
}

// count adds one to a number, which is padded so that a write spans many pages.
func count(state abi.Stored) (abi.StoreChange, error) {
	number, _ := strconv.Atoi(strings.TrimSpace(state.Value))
	state.Value = fmt.Sprintf("%100000d", number+1)
	return abi.StoreChange{Stored: state, MaxBytes: 1 << 20}, nil
}

// Processes count together until each is killed. Every count that one reported must be there.
func TestKilledWritersLoseNothing(t *testing.T) {
	const variable, writers, rounds = "GROTTO_TEST_COUNT_IN", 3, 3
	for file := (&File{Path: os.Getenv(variable)}); file.Path != ""; fmt.Println("counted") {
		testenv.OK(t, file.Change(t.Context(), "p", "n", count))
	}
	file := newFile(t)
	reports := make(chan int)
	reported := 0
	for round := range rounds {
		for range writers {
			writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			writer.Env = append(os.Environ(), variable+"="+file.Path)
			output, err := writer.StdoutPipe()
			testenv.OK(t, err)
			testenv.OK(t, writer.Start())
			go func() {
				counted := 0
				for lines := bufio.NewScanner(output); lines.Scan() && lines.Text() == "counted"; counted++ {
					if counted == 5+round {
						_ = writer.Process.Kill()
					}
				}
				_ = writer.Wait() // It was killed.
				reports <- counted
			}()
		}
		for range writers {
			reported += <-reports
		}
	}
	state, err := file.Get(t.Context(), "p", "n")
	testenv.OK(t, err)
	// A writer may be killed between its commit and its report.
	stored, _ := strconv.Atoi(strings.TrimSpace(state.Value))
	if reported <= 5*writers*rounds || stored < reported || stored > reported+writers*rounds {
		t.Errorf("%d counts were reported, and %d are stored", reported, stored)
	}
	var verdict string
	var size int64
	const query = "SELECT integrity_check, size FROM pragma_integrity_check, stores"
	err = file.opened.Load().reads.QueryRowContext(t.Context(), query).Scan(&verdict, &size)
	testenv.OK(t, err)
	testenv.Equal(t, verdict, "ok")
	testenv.Equal(t, size, abi.StoredSize("n", state.Value))
}
