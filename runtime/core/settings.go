package core

import (
	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/policy"
)

// GrantFor returns all that a manifest asks for, with the given values of its settings, which
// are also filled into its rules. A rule for a URL whose host looks private becomes a lan rule.
// It fails for a setting that is unknown, mistyped, or required and missing.
func GrantFor(manifest abi.Manifest, settings map[string]string) (abi.Grant, error) {
	asked, err := policy.Configure("", manifest, abi.Grant{}, settings)
	if err != nil {
		return abi.Grant{}, advice.CommandLine.Explain(err)
	}
	return asked, nil
}
