// Package agents adds grotto's instructions to the files that coding agents read,
// and removes them again. The rest of each file stays as it was, byte for byte.
package agents

import (
	"bytes"
	"cmp"
	_ "embed"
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
	// passedOver, if set, is a file that the agent does not read now, but that may have been given our instructions.
	passedOver string
}

// Known lists the agents that have a folder of settings for each user. variable reads the
// environment, where each agent's own variable can move its folder out of userDir.
func Known(userDir string, variable func(name string) string) []Target {
	folder := func(name, usual string) string {
		return cmp.Or(inUserDir(variable(name), userDir), filepath.Join(userDir, usual))
	}
	return []Target{
		{Name: "claude", Path: filepath.Join(folder("CLAUDE_CONFIG_DIR", ".claude"), "CLAUDE.md"), pointer: "@" + ownFile},
		opencode(filepath.Join(folder("XDG_CONFIG_HOME", ".config"), "opencode"), userDir),
		codex(folder("CODEX_HOME", ".codex")),
		{Name: "antigravity", Path: filepath.Join(userDir, ".gemini", "GEMINI.md")},
	}
}

func opencode(dir, userDir string) Target {
	t := Target{Name: "opencode", Path: filepath.Join(dir, "opencode.json"), pointer: "~/.config/opencode/" + ownFile}
	if exists(t.Path+"c") || !exists(t.Path) {
		t.Path += "c"
	}
	if dir != filepath.Join(userDir, ".config", "opencode") {
		t.pointer = filepath.ToSlash(filepath.Join(dir, ownFile))
	}
	return t
}

// codex reads only AGENTS.override.md, unless that is missing or empty.
func codex(dir string) Target {
	usual, override := filepath.Join(dir, "AGENTS.md"), filepath.Join(dir, "AGENTS.override.md")
	if text, err := jsonfile.Read(override); err != nil || len(bytes.TrimSpace(text)) > 0 {
		return Target{Name: "codex", Path: override, passedOver: usual}
	}
	return Target{Name: "codex", Path: usual}
}

// Other returns the target of any Markdown file.
func Other(path, userDir string) Target {
	return Target{Name: "other", Path: inUserDir(path, userDir)}
}

// inUserDir expands the ~ that a shell leaves in --other=~/file, and in a quoted variable.
func inUserDir(path, userDir string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(userDir, rest)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Add adds the instructions, or brings them up to date. It reports whether anything changed.
func (t Target) Add() (bool, error) { return t.set(true) }

// Remove undoes Add, and reports whether anything changed.
func (t Target) Remove() (bool, error) {
	changed, err := t.set(false)
	if err != nil || t.passedOver == "" {
		return changed, err
	}
	changedToo, err := Target{Path: t.passedOver}.set(false)
	return changed || changedToo, err
}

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
	own := filepath.Join(filepath.Dir(t.Path), ownFile)
	rewritten, err := edit(own, func(string) (string, error) { return text, nil })
	return changed || rewritten, err
}

// edit rewrites a file in one step, through any link and with its mode. A file that is left empty goes.
func edit(path string, change func(string) (string, error)) (changed bool, err error) {
	old, err := jsonfile.Read(path)
	if err != nil {
		return false, err
	}
	if bytes.IndexByte(old, 0) >= 0 {
		return false, abi.Errorf(abi.CodeInvalidInput, "%s is not UTF-8 text, so it is left as it is", path).
			WithHint("save it as UTF-8")
	}
	text, err := change(string(old))
	if err != nil {
		return false, fmt.Errorf("%s is left as it is: %w", path, err)
	}
	if text == string(old) {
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
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return false, err
	}
	if err := userfile.SaveFile(path, []byte(text)); err != nil {
		return false, err
	}
	return true, os.Chmod(path, mode)
}
