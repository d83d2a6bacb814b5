package catalog

import (
	"errors"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// A problem is an error of a package, in a form that can be stored.
type problem struct {
	Code     abi.Code
	Message  string
	Hint     string       `json:",omitempty"`
	Stack    string       `json:",omitempty"`
	Remedies []abi.Remedy `json:",omitempty"`
	// IsNoPlugin marks the problem of exporting none of the shapes that grotto itself knows.
	IsNoPlugin bool `json:",omitzero"`
	IsManifest bool `json:",omitzero"`
}

func problemOf(err error) problem {
	failure := abi.AsError(err)
	return problem{
		Code:       failure.Code,
		Message:    failure.Message,
		Hint:       failure.Hint,
		Stack:      failure.Stack,
		Remedies:   failure.Remedies(),
		IsManifest: errors.Is(err, policy.ErrBadManifest),
	}
}

func (p problem) asError() *abi.Error {
	failure := &abi.Error{Code: p.Code, Message: p.Message, Stack: p.Stack}
	if p.Code == abi.CodeInternal {
		failure.Code = abi.CodeInvalidPlugin
	}
	if p.IsManifest {
		failure.Err = policy.ErrBadManifest
	}
	if len(p.Remedies) == 0 {
		failure.Hint = p.Hint
	}
	return failure.WithRemedies(p.Remedies...)
}

// loadProblems returns the reasons that the package, or part of it, did not load.
func (p *Package) loadProblems() (all []*abi.Error) {
	known := p.result.Load()
	for _, problem := range known.Problems {
		all = append(all, problem.asError())
	}
	if last := len(all) - 1; last >= 0 && len(known.Ungranted) > 0 {
		all[last] = all[last].WithRemedies(p.VariablesRemedy(known.Ungranted))
	}
	if missing := p.missingSettings(known); missing != nil && len(known.Plugins) == 0 && len(all) > 0 {
		all[len(all)-1] = all[len(all)-1].WithRemedies(missing.Remedies()...)
	}
	return all
}

// GrantRemedy returns the remedy of granting the package more.
func (p *Package) GrantRemedy(missing abi.Permissions) abi.Remedy {
	return abi.Remedy{Kind: abi.RemedyGrant, Package: p.Name, Permissions: missing, Command: p.command(missing)}
}

// VariablesRemedy returns the remedy for variables that the package read with no grant.
func (p *Package) VariablesRemedy(names []string) abi.Remedy {
	names = p.likeliest(names)
	command := p.command(abi.Permissions{Env: names})
	return abi.Remedy{Kind: abi.RemedyGrantVariables, Package: p.Name, Names: names, Command: command}
}

// MisplacedRemedy returns the remedy for variables that the package puts where no secret can go.
func (p *Package) MisplacedRemedy(names []string) abi.Remedy {
	command := p.command(abi.Permissions{Env: names})
	return abi.Remedy{Kind: abi.RemedyMoveSecrets, Package: p.Name, Names: names, Command: command}
}

func (p *Package) command(missing abi.Permissions) string {
	if p.Hint == nil {
		return ""
	}
	return p.Hint(missing)
}

// likeliest puts the variables that look like keys first. It cuts down a long list, such as
// a library reads in passing, to those that are set, or else to the first.
func (p *Package) likeliest(names []string) []string {
	const few = 3
	isSetting := func(name string) bool { return !policy.LooksLikeKey(name) }
	keys := slices.DeleteFunc(slices.Clone(names), isSetting)
	names = append(keys, slices.DeleteFunc(slices.Clone(names), policy.LooksLikeKey)...)
	if len(names) <= few {
		return names
	}
	isUnset := func(name string) bool { return p.options.Guard.Variable(name) == "" }
	if set := slices.DeleteFunc(slices.Clone(names), isUnset); len(set) > 0 {
		return set
	}
	return names[:1]
}
