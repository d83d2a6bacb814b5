package policy

import (
	"fmt"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// NotGranted ends the line of a hint that names the variables that a package read in vain.
const NotGranted = ", which it was not granted."

// LacksVariables reports whether a package's problem may go once it is granted some variables.
func LacksVariables(problem *abi.Error) bool { return strings.Contains(problem.Hint, NotGranted) }

// AskedBy is [Asked] for a loaded package. It fails if one of its problems is the manifest.
func AskedBy(name string, manifest abi.Manifest, problems []*abi.Error) (abi.Grant, error) {
	for _, problem := range problems {
		if strings.HasPrefix(problem.Message, ManifestFile) {
			return abi.Grant{}, fmt.Errorf("package %q: %w", name, problem)
		}
	}
	return Asked(manifest), nil
}

// Settle checks a grant against the policies, and ties it to its callees.
func Settle(grant abi.Grant, policies []abi.Policy, plugins []abi.PluginInfo) (abi.Grant, error) {
	if err := firstOf(CheckGrant(grant), WithinPolicies(grant.Permissions, policies)); err != nil {
		return grant, err
	}
	return Bind(grant, plugins)
}
