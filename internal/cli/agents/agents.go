// Package agents adds grotto's instructions to the files that coding agents read,
// and removes them again. The rest of each file stays as it was, byte for byte.
package agents

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/base/userfile"
)

//go:embed instructions.md
var instructions string

// ownFile holds the instructions, for an agent that can be pointed at a file.
const ownFile = "GROTTO.md"

// A Target is where one agent looks for instructions.
type Target struct {
	Name, Path string
	// pointer, if set, is what Path is to say so that the agent reads ownFile, which lies beside it.
	pointer string
}

// Known lists the agents whose files lie in a user's home directory.
func Known(userDir string) []Target {
	opencode := filepath.Join(userDir, ".config", "opencode", "opencode.json")
	if exists(opencode+"c") || !exists(opencode) {
		opencode += "c"
	}
	return []Target{
		{"claude", filepath.Join(userDir, ".claude", "CLAUDE.md"), "@" + ownFile},
		{"opencode", opencode, "~/.config/opencode/" + ownFile},
		{"codex", filepath.Join(userDir, ".codex", "AGENTS.md"), ""},
		{"antigravity", filepath.Join(userDir, ".gemini", "GEMINI.md"), ""},
	}
}

// Other returns the target of any Markdown file. A shell leaves the ~ of --other=~/file to us.
func Other(path, userDir string) Target {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(userDir, rest)
	}
	return Target{Name: "other", Path: path}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Add adds the instructions, or brings them up to date. It reports whether anything changed.
func (t Target) Add() (bool, error) { return t.set(true) }

// Remove undoes Add, and reports whether anything changed.
func (t Target) Remove() (bool, error) { return t.set(false) }

func (t Target) set(wanted bool) (bool, error) {
	text, block := "", ""
	if wanted {
		text, block = instructions, instructions
	}
	if wanted && t.pointer != "" {
		block = t.pointer + "\n"
	}
	changed, err := edit(t.Path, func(old string) (string, error) {
		if t.Name == "opencode" {
			return withInstruction(old, t.pointer, wanted)
		}
		return withBlock(old, block)
	})
	if err != nil || t.pointer == "" {
		return changed, err
	}
	rewritten, err := edit(filepath.Join(filepath.Dir(t.Path), ownFile), func(string) (string, error) { return text, nil })
	return changed || rewritten, err
}

// edit rewrites a file in one step, through any link and with its mode. A file that is left empty goes.
func edit(path string, change func(string) (string, error)) (changed bool, err error) {
	old, err := jsonfile.Read(path)
	if err != nil {
		return false, err
	} else if bytes.IndexByte(old, 0) >= 0 {
		return false, abi.Errorf(abi.CodeInvalidInput, "%s is not UTF-8 text, so it is left as it is", path).WithHint("save it as UTF-8")
	}
	text, err := change(string(old))
	if err != nil {
		return false, fmt.Errorf("%s is left as it is: %w", path, err)
	} else if text == string(old) {
		return false, nil
	}
	link, _ := os.Readlink(path)
	if text == "" && link == "" {
		return true, os.Remove(path)
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return true, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), userfile.SaveFile(path, []byte(text)), os.Chmod(path, mode))
}
