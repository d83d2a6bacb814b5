package home

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/testenv"
)

func newHome(t *testing.T) *Home {
	for _, name := range []string{"HOME", "USERPROFILE", "GROTTO_HOME", "WIGOLO_PLUGINS_DIR"} {
		t.Setenv(name, t.TempDir())
	}
	h, err := Open()
	testenv.OK(t, err)
	return h
}

// TestKilledUpdateLeavesOneWholePackage stops an update after each of its steps.
func TestKilledUpdateLeavesOneWholePackage(t *testing.T) {
	old, next := pack.Files{"main.js": []byte("old")}, pack.Files{"main.js": []byte("new"), "more.js": nil}
	for done, want := range []pack.Files{old, old, next, next} {
		h := newHome(t)
		testenv.OK(t, h.Install(t.Context(), "p", old, Pin{Source: "s", Hash: pack.Hash(old)}, nil))
		steps := []func() error{
			func() error { return pack.Write(filepath.Join(h.pendingDir(), "p"), pack.Files{"more.js": nil}) },
			func() error { return pack.Write(filepath.Join(h.pendingDir(), "p"), next) },
			func() error { return h.writeLock(map[string]Pin{"p": {Source: "s", Hash: pack.Hash(next)}}) },
			func() error { return h.discard("p") },
		}
		for _, step := range steps[:done+1] {
			testenv.OK(t, step())
		}
		state, err := h.Load(t.Context(), nil)
		testenv.OK(t, err)
		files, err := pack.Read(state.Packages[0].Dir)
		testenv.OK(t, err)
		testenv.Equal(t, pack.Hash(files), pack.Hash(want))
		testenv.Equal(t, state.Packages[0].Hash, pack.Hash(want))
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	h := newHome(t)
	for _, config := range []string{"\ufeff{\r\n\"engines\": []\r\n}\r\n", "\xff\xfe{\x00}\x00", "", `{"engine": []}`} {
		testenv.OK(t, os.WriteFile(h.ConfigPath(), []byte(config), 0o600))
		state, err := h.Load(t.Context(), nil)
		testenv.OK(t, err)
		testenv.Equal(t, len(state.Warnings) == 1, config == `{"engine": []}`)
	}
	testenv.OK(t, os.WriteFile(h.LockPath(), []byte(`{"version": 3, "novelty": 1}`), 0o600))
	_, err := h.Load(t.Context(), nil)
	testenv.Fails(t, err, abi.CodeInvalidInput, "format version 3", "upgrade grotto")
}
