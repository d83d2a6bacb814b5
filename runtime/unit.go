package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/bundle"
	"github.com/grotto-run/grotto/runtime/internal/guard"
)

const reservedPrefix = "builtin"

// A unit is a package, and what is known of it.
type unit struct {
	Package
	setup *setup
	// earlier is what was known before the last update.
	earlier *facts
	facts   atomic.Pointer[facts]
	// inspected is set once the facts are known to hold for all its files.
	inspected atomic.Bool
}

// facts are what loading a package showed. They are not changed once shared.
type facts struct {
	// Glance and Whole are the stamps of its entry files and of all its files.
	Glance string `json:"g,omitempty"`
	Whole  string `json:"w,omitempty"`
	// Terms is all else that the load depended on.
	Terms    string       `json:"t,omitempty"`
	Hash     string       `json:"h,omitempty"`
	Version  string       `json:"v,omitempty"`
	Entries  []string     `json:"e,omitempty"`
	Manifest abi.Manifest `json:"m,omitzero"`
	Plugins  []declared   `json:"p,omitempty"`
	Problems []problem    `json:"x,omitempty"`
	// Lacked holds the ungranted variables that it read before it failed.
	Lacked []string `json:"l,omitempty"`
}

type declared struct {
	Name string   `json:"name"`
	Kind abi.Kind `json:"type"`
}

type problem struct {
	Code          abi.Code
	Message, Hint string
}

func problemOf(err error) problem {
	described := advice.CommandLine.Explain(err)
	return problem{described.Code, described.Message, described.Hint}
}

// A care is how hard to look for changes in a package.
type care int

const (
	// glance looks at the entry files of a package that loaded, and at all of one that did not.
	glance care = iota
	inspect
	// reload trusts nothing that is remembered.
	reload
)

// place identifies the package across updates.
func (u *unit) place() string { return cmp.Or(u.Dir, u.Hash) }

func (u *unit) actor(plugin declared, hash string) *guard.Actor {
	info := abi.PluginInfo{Name: plugin.Name, Kind: plugin.Kind, Package: u.Name, Dir: u.Dir, Permissions: u.Grant.Permissions}
	return &guard.Actor{PluginInfo: info, Hash: hash, Grant: u.Grant}
}

// terms identifies what a load depends on beside the files: the variables in
// sight, and for one that fails the limits too.
func (u *unit) terms(c *call, failed bool) string {
	var terms string
	if permissions := u.Grant.Permissions; len(permissions.Env)+len(permissions.Secrets) > 0 {
		terms, _ = c.session.Root(u.actor(declared{}, "")).EnvKey()
	}
	if failed {
		terms += fmt.Sprint(u.loadLimits(c))
	}
	return terms
}

func (u *unit) loadLimits(c *call) abi.Limits {
	return u.setup.guard.Limits("", u.Grant.Limits, c.request.Limits)
}

// recall returns what is remembered of the package, if that still holds.
func (u *unit) recall(c *call, how care) *facts {
	current := u.facts.Load()
	if how == reload {
		return nil
	} else if current != nil && (how == glance || u.inspected.Load()) {
		return current
	}
	known := cmp.Or(current, u.earlier)
	if known == nil && u.Dir != "" {
		known = u.setup.pool.index.get(u.Dir)
	}
	if known == nil || known.Terms != u.terms(c, len(known.Plugins) == 0) || u.Hash != "" && known.Hash != u.Hash {
		return nil
	}
	if u.Dir != "" && how == glance && len(known.Problems) == 0 {
		if known.Glance == "" || known.Glance != pack.Stamp(u.Dir, known.Entries) {
			return nil
		}
	} else if u.Dir != "" && (known.Whole == "" || known.Whole != pack.StampAll(u.Dir)) {
		return nil
	} else {
		u.inspected.Store(true)
	}
	u.facts.Store(known)
	return known
}

// learn reads and loads the package. Its error is one that says nothing of the package.
func (u *unit) learn(c *call) error {
	known := new(facts)
	if u.Dir != "" {
		// The stamp comes first, so that a change during the read makes it stale.
		known.Whole = pack.StampAll(u.Dir)
	}
	var lasting bool
	files, err := u.read(c.ctx, known)
	if err == nil {
		lasting, err = u.declare(c, known, files)
	} else {
		lasting = known.Hash != "" && (u.Hash == "" || u.Hash == known.Hash) && !isReserved(u.Name)
	}
	if c.ctx.Err() != nil {
		return interrupted(c.ctx)
	} else if err != nil {
		code := abi.AsError(err).Code
		if code == abi.CodeOverloaded || code == abi.CodeInternal && (files != nil || u.Open != nil) {
			return abi.AsError(err)
		}
		known.Problems = append(known.Problems, problemOf(err))
	}
	known.Terms = u.terms(c, len(known.Plugins) == 0)
	if !lasting {
		known.Whole = ""
	} else if known.Whole != "" {
		known.Glance = pack.Stamp(u.Dir, known.Entries)
		u.setup.pool.index.put(u.Dir, known)
	}
	u.facts.Store(known)
	u.inspected.Store(true)
	return nil
}

func isReserved(name string) bool { return strings.HasPrefix(strings.ToLower(name), reservedPrefix) }

// read returns the package's files, and notes what they say without being run.
func (u *unit) read(ctx context.Context, known *facts) (files pack.Files, err error) {
	if isReserved(u.Name) {
		return nil, abi.Errorf(abi.CodeInvalidPlugin, "its name starts with %q, which is reserved", reservedPrefix).WithHint("rename its folder")
	}
	if files, known.Hash, err = u.files(ctx); err != nil {
		return nil, err
	}
	if u.Hash != "" && u.Hash != known.Hash {
		return nil, abi.Errorf(abi.CodeInvalidPlugin, "its files have changed since it was installed").
			WithHint("restore them with grotto plugin sync, or take its source's latest with grotto plugin update %s", advice.Quote(u.Name))
	}
	if data, ok := files[policy.ManifestFile]; ok {
		if known.Manifest, err = policy.ParseManifest(data); err != nil {
			known.Problems = append(known.Problems, problemOf(err))
		}
	}
	if known.Entries, known.Version, err = bundle.Entries(files); err != nil {
		return nil, err
	}
	return files, nil
}

func (u *unit) files(ctx context.Context) (files pack.Files, hash string, err error) {
	if u.Open != nil {
		files, err = u.Open(ctx)
	} else {
		files, err = pack.Read(u.Dir)
	}
	if err != nil {
		return nil, "", err
	}
	return files, pack.Hash(files), nil
}

// declare loads the package on its own grant, and notes what it exports. It
// reports whether the outcome may be kept on disk.
func (u *unit) declare(c *call, known *facts, files pack.Files) (lasting bool, err error) {
	scope := c.session.Root(u.actor(declared{Name: u.Name}, known.Hash))
	snapshot, note, err := u.open(c, scope, known, files)
	if err == nil {
		defer snapshot.Release()
		known.Plugins, known.Problems = note.Plugins, append(known.Problems, note.Problems...)
		scope.NoteRead(note.Read...)
	}
	if len(known.Plugins) == 0 {
		known.Lacked = scope.Ungranted()
	}
	if failure, ok := errors.AsType[*abi.Error](err); ok && failure.Code == abi.CodePluginError {
		failure.Code = abi.CodeInvalidPlugin
	}
	// What it says of a failure may quote a variable that it read.
	return !scope.ReadPlain() || err == nil && len(note.Problems) == 0, err
}

// problems returns the reasons that the package, or part of it, was skipped.
func (u *unit) problems() (all []*abi.Error) {
	known := u.facts.Load()
	for _, p := range known.Problems {
		if p.Code == abi.CodeInternal {
			p.Code = abi.CodeInvalidPlugin
		}
		all = append(all, &abi.Error{Code: p.Code, Message: p.Message, Hint: p.Hint})
	}
	if last := len(all) - 1; last >= 0 && len(known.Lacked) > 0 {
		all[last].Hint = strings.TrimSpace(all[last].Hint + "\n" + u.advise(&guard.Lesson{Variables: known.Lacked}))
	}
	return all
}
