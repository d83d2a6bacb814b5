package manage

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/spell"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/policy"
)

// Set gives values to a package's settings. It asks if the package would then reach anything new.
func (m *Manager) Set(ctx context.Context, p Installed, values map[string]string) error {
	if err := m.State.Unlocked("set"); err != nil {
		return m.recordRefusal(ctx, p.Name, abi.Grant{}, err)
	}
	if _, err := grant.Asked(p.PackageInfo); err != nil {
		return err
	}
	asked, err := m.askedWith(ctx, p.Name, p.Manifest, p.Grant, values)
	if err != nil {
		return err
	}
	kept, gained := grant.CarryOver(p.Grant, policy.AskedWith(p.Manifest, p.Grant), asked)
	source := p.source
	source.Grant = kept
	proposal, err := m.propose(ctx, grant.Request{Package: source, More: gained})
	if err != nil {
		return err
	}
	if err := m.confirmChange(ctx, p.Grant, proposal, "Change it?"); err != nil {
		return m.recordRefusal(ctx, p.Name, gained, err)
	}
	err = m.Home.EditGrant(ctx, p.Dir, p.Hash, func(held abi.Grant) (abi.Grant, error) {
		if !reflect.DeepEqual(held, p.Grant) {
			return held, abi.Errorf(abi.CodeInvalidInput, "another command changed %s meanwhile", p.Name).WithHint("try again")
		}
		return proposal.Holder.Grant, nil
	})
	if err != nil {
		return err
	}
	m.recordChange(ctx, "package.set", p.Name, p.Hash)
	m.recordGrant(ctx, abi.EventRevoke, p.Name, p.Hash, policy.Beyond(p.Grant, proposal.Holder.Grant))
	proposal.Added.Settings = policy.ChangedSettings(p.Grant.Settings, asked.Settings)
	m.recordGrant(ctx, abi.EventGrant, p.Name, p.Hash, proposal.Added)
	m.Console.Notef("Changed the settings of %s.", term.Line(p.Name))
	return nil
}

// askedWith returns what a manifest asks for once some settings are given. On a
// terminal, it asks for each required one that has no value.
func (m *Manager) askedWith(
	ctx context.Context, name string, manifest abi.Manifest, held abi.Grant, values map[string]string,
) (abi.Grant, error) {
	change := grant.Change{Options: m.Options, Package: name, Manifest: manifest, Held: held, Values: map[string]string{}}
	maps.Copy(change.Values, values)
	for _, setting := range policy.MissingSettings(manifest.Settings, held.Settings) {
		if _, isGiven := values[setting]; isGiven || m.Yes || !m.Console.Interactive() {
			continue
		}
		value, err := m.askForSetting(ctx, name, manifest, setting)
		if err != nil {
			return abi.Grant{}, err
		}
		change.Values[setting] = value
	}
	asked, err := grant.Configure(ctx, change)
	if err != nil {
		return abi.Grant{}, fmt.Errorf("%s: %w", name, err)
	}
	return asked, nil
}

// withCredentials returns permissions in which each credential that has only its name is the one that a manifest asks for.
func withCredentials(named abi.Permissions, asked abi.Grant) (abi.Permissions, error) {
	declared := asked.Permissions.Credentials
	named.Credentials = maps.Clone(named.Credentials)
	for name := range named.Credentials {
		credential, isDeclared := declared[name]
		if !isDeclared {
			missing := abi.Errorf(abi.CodeNotFound, "its manifest declares no credential %.80q", name)
			if len(declared) == 0 {
				return named, missing.WithHint(`a credential is described under "permissions" in %s`, policy.ManifestFile)
			}
			return named, missing.WithHint("%s", spell.Hint(name, slices.Sorted(maps.Keys(declared))))
		}
		named.Credentials[name] = credential
	}
	return named, nil
}

// askForSetting asks until it is given a valid value, or none.
func (m *Manager) askForSetting(ctx context.Context, packageName string, manifest abi.Manifest, name string) (string, error) {
	question := fmt.Sprintf("%s needs the setting %s, which it will be able to read", packageName, name)
	if description := manifest.Settings[name].Description; description != "" {
		question += fmt.Sprintf(" (%.200s)", description)
	}
	for {
		answer, err := m.Console.Ask(ctx, question+":")
		if err != nil {
			return "", err
		}
		value, err := policy.ReadSetting(manifest, name, answer)
		if err == nil {
			return value, nil
		}
		m.Console.Warn(err.Error() + "\n" + abi.AsError(err).Hint)
	}
}
