package bundle

import (
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// missingList names the functions and classes that Node has and a guest lacks. Each line
// has a module or a global object, and then some of its members. make compat checks it.
//
//go:embed modules/missing.txt
var missingList string

// maxWarnings bounds those of one package.
const maxWarnings = 20

// A member is a function or class of an owner, such as "node:util", "process" or "globalThis".
type member struct{ owner, name string }

func missingMembers() (members []member) {
	for line := range strings.Lines(missingList) {
		fields := strings.Fields(line)
		for _, name := range fields[1:] {
			members = append(members, member{fields[0], name})
		}
	}
	return members
}

func (m member) String() string { return strings.TrimPrefix(m.owner+"."+m.name, "globalThis.") }

// needsStub reports whether a function that throws by name should take the member's place.
// It should not where the package tests for the member, and so has a way to do without it.
func (m member) needsStub(used usage, imported imports) bool {
	mentions := used[m.name]
	if slices.ContainsFunc(mentions, func(at mention) bool { return at.isTested && m.mayBe(at) }) {
		return false
	}
	if module, ok := strings.CutPrefix(m.owner, "node:"); ok {
		return len(mentions) > 0 && imported[module] != nil
	}
	if strings.HasSuffix(m.owner, ".prototype") {
		return slices.ContainsFunc(mentions, func(at mention) bool { return at.isCalled })
	}
	return slices.ContainsFunc(mentions, m.isCalled)
}

// mayBe reports whether a mention could be of this member. A module or an instance can have any name.
func (m member) mayBe(at mention) bool {
	hasAnyName := strings.HasPrefix(m.owner, "node:") || strings.HasSuffix(m.owner, ".prototype") || m.owner == "globalThis"
	return hasAnyName || at.owner == "" || m.isOwner(at.owner)
}

// isCalled reports whether a mention is surely a call of this member.
func (m member) isCalled(at mention) bool { return at.isCalled && m.isOwner(at.owner) }

func (m member) isOwner(chain string) bool {
	if m.owner == "globalThis" {
		return slices.Contains([]string{"", "globalThis.", "global.", "self."}, chain)
	}
	if module, ok := strings.CutPrefix(m.owner, "node:"); ok {
		return strings.Contains(chain, path.Base(module))
	}
	return strings.HasSuffix(chain, m.owner+".") || m.owner == "process" && strings.Contains(chain, "node_process")
}

// warnings describes what a package uses that a guest lacks. Its own files come first, and then one line for each dependency.
func warnings(used usage, imported imports) []string {
	var own []string
	ofDependency := map[string][]string{}
	note := func(file, what, warning string) {
		if dependency := dependencyOf(file); dependency != "" {
			ofDependency[dependency] = append(ofDependency[dependency], what)
		} else {
			own = append(own, warning)
		}
	}
	for module, importers := range imported {
		name := strings.TrimPrefix(module, "node:")
		reason := whyWithheld(name)
		if reason == "" && name != module {
			reason = notProvided
		}
		for _, file := range importers {
			if reason != "" {
				note(file, "node:"+name, fmt.Sprintf("%s imports node:%s, which is not available: %s", file, name, reason))
			}
		}
	}
	for _, m := range missingMembers() {
		if !m.needsStub(used, imported) {
			continue
		}
		for _, at := range used[m.name] {
			if m.isCalled(at) {
				note(at.file, m.String(), fmt.Sprintf("%s uses %s, which is not available in grotto", at.place, m))
			}
		}
	}
	all := sortedSet(own)
	for _, dependency := range slices.Sorted(maps.Keys(ofDependency)) {
		const warning = "the dependency %s refers to what is not available, and fails if it comes to use it: %s"
		all = append(all, fmt.Sprintf(warning, dependency, strings.Join(sortedSet(ofDependency[dependency]), ", ")))
	}
	if len(all) > maxWarnings {
		all = append(all[:maxWarnings], fmt.Sprintf("and %d more of what is not available", len(all)-maxWarnings))
	}
	for index, warning := range all {
		all[index] = fmt.Sprintf("%.500s", warning)
	}
	return all
}

func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
