package home

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/runtime"
)

// A State is all that the home says, at one moment.
type State struct {
	Config   abi.Config
	Policies []abi.Policy
	// Packages are those in use, with their grants, and Disabled the others.
	Packages, Disabled []runtime.Package
	// Pins are those of the home's lock file.
	Pins map[string]Pin
	// Locks are the lock files that policies hold the machine to.
	Locks    []string
	Warnings []string

	grants map[string]abi.Grant
}

// Load reads the home, under the system's policy and those of the given files.
func (h *Home) Load(ctx context.Context, policyFiles []string) (s *State, err error) {
	if exists(h.pendingDir()) {
		if err := h.exclusively(ctx, func() error { return nil }); err != nil {
			return nil, err
		}
	}
	s = new(State)
	if s.Policies, err = ReadPolicies(policyFiles); err != nil {
		return nil, err
	}
	if s.Config, s.Warnings, err = h.config(); err != nil {
		return nil, err
	}
	if s.Pins, err = h.ReadLock(h.LockPath()); err != nil {
		return nil, err
	}
	grants, err := h.readGrants()
	if err != nil {
		return nil, err
	}
	s.grants = grants.Grants
	for _, policy := range s.Policies {
		if policy.Lock != "" {
			s.Locks = append(s.Locks, policy.Lock)
		}
	}
	var found []runtime.Package
	if len(s.Locks) > 0 {
		found, err = h.lockedPackages(s)
	} else {
		found = h.discover(s)
	}
	for _, p := range found {
		if slices.Contains(grants.Disabled, p.Dir) {
			s.Disabled = append(s.Disabled, p)
		} else {
			s.Packages = append(s.Packages, p)
		}
	}
	return s, err
}

func (h *Home) discover(s *State) []runtime.Package {
	found, warnings := runtime.Discover(h.PackageDirs()...)
	s.Warnings = append(s.Warnings, warnings...)
	var newerSibyl string
	if dirs := h.sibylDirs(); dirs != nil && exists(dirs[1]) {
		newerSibyl = filepath.Join(dirs[1], "plugins")
	}
	for i := range found {
		p := &found[i]
		h.Equip(s, p)
		if newerSibyl != "" {
			there, _ := filepath.EvalSymlinks(filepath.Join(newerSibyl, p.Name))
			p.AskURL = there == p.Dir
		}
	}
	return found
}

// Equip gives a package the grant, and the hash, that are recorded for its folder.
func (h *Home) Equip(s *State, p *runtime.Package) {
	if pin, ok := s.Pins[h.pinName(p.Dir)]; ok {
		p.Hash, p.Grant = pin.Hash, pin.Grant
	} else {
		p.Grant = s.grants[p.Dir]
	}
}

// lockedPackages returns those on which all the policies' lock files agree.
func (h *Home) lockedPackages(s *State) (packages []runtime.Package, err error) {
	var agreed map[string]Pin
	for _, path := range s.Locks {
		pins, err := h.ReadLock(path)
		if err != nil {
			return nil, err
		}
		if agreed != nil {
			maps.DeleteFunc(pins, func(name string, pin Pin) bool { return !reflect.DeepEqual(agreed[name], pin) })
		}
		agreed = pins
	}
	for _, name := range slices.Sorted(maps.Keys(agreed)) {
		dir := filepath.Join(h.PluginsDir, name)
		if !exists(dir) {
			s.Warnings = append(s.Warnings, fmt.Sprintf("the policy's package %q is not installed: run grotto plugin sync", name))
			continue
		}
		packages = append(packages, runtime.Package{
			Name: name, Dir: dir, Hash: agreed[name].Hash, Grant: agreed[name].Grant,
			Hint: func(abi.Permissions) string { return "# ask the administrator to change " + s.Locks[0] },
		})
	}
	return packages, nil
}

// Unlocked fails if a policy holds the machine to a lock file.
func (s *State) Unlocked(action string) error {
	if len(s.Locks) == 0 {
		return nil
	}
	const refused = "%s is refused: the administrator's policy allows only the packages and grants of %s"
	return abi.Errorf(abi.CodePermissionDenied, refused, action, s.Locks[0]).
		WithHint("grotto plugin sync installs those")
}

// Options returns the engine's options for the state.
func (s *State) Options() runtime.Options {
	return runtime.Options{Packages: s.Packages, Config: s.Config, Policies: s.Policies, LookupEnv: os.LookupEnv}
}

// Fingerprint changes when the state, or any file of its packages, does.
func (s *State) Fingerprint() [sha256.Size]byte {
	hash := sha256.New()
	fmt.Fprint(hash, s.Config)
	for _, policy := range s.Policies {
		fmt.Fprintf(hash, "%#v %#v %v", policy.Allow, policy.Deny, policy.Limits)
	}
	for _, p := range s.Packages {
		fmt.Fprint(hash, p.Name, p.Dir, p.Hash, p.Grant, p.Grant.Plugins == nil, pack.StampAll(p.Dir))
	}
	return [sha256.Size]byte(hash.Sum(nil))
}
