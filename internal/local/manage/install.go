package manage

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/local/source"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
)

// Add installs a package, with what its manifest asks and more, which has its settings as they were
// typed. With link, the package stays in its folder.
func (m *Manager) Add(ctx context.Context, from source.Source, name string, link bool, more abi.Grant) error {
	name = cmp.Or(name, from.Name())
	if err := m.State.Unlocked("add"); err != nil {
		return m.recordRefusal(ctx, name, abi.Grant{Permissions: more.Permissions}, err)
	}
	dir, err := m.placeFor(from, name, link)
	if err != nil {
		return err
	}
	s, err := m.stage(ctx, name, from, abi.Grant{Permissions: more.Permissions}, more.Settings)
	if err != nil {
		return err
	}
	if more.Permissions, err = withCredentials(more.Permissions, s.asked); err != nil {
		return err
	}
	wanted := policy.MergeGrants(s.asked, abi.Grant{Permissions: more.Permissions})
	if err := m.checkLoads(s, wanted); err != nil {
		return err
	}
	proposal, err := m.propose(ctx, grant.Request{Package: s.asPackage(abi.Grant{}), Dir: dir, More: wanted})
	if err != nil {
		return err
	}
	s.pin.Grant = proposal.Holder.Grant

	m.introduce(s, s.pin.Grant.Plugins)
	m.Console.Notef("It will be able to:\n%s", Describe(proposal.Consent()))
	m.warnOfPlugins(proposal)
	if link {
		m.Console.Notef("It is linked, so the grant holds for whatever code its folder comes to hold.")
	}
	if err := m.confirm(ctx, "Install it?"); err != nil {
		return m.recordRefusal(ctx, name, wanted, err)
	}
	if link {
		err = m.Home.Link(ctx, name, dir, s.pin.Grant)
	} else {
		err = m.Home.Install(ctx, name, s.files, s.pin, nil)
	}
	if err != nil {
		return err
	}
	m.recordInstall(ctx, "package.install", s)
	m.Console.Notef("Installed %s.", name)
	m.noteLogins(name, s.pin.Grant)
	for _, approval := range s.pin.Grant.Plugins {
		if kind.Of(approval.Kind).IsJob {
			m.Console.Notef("To make grotto %s use it, run: grotto plugin use %s", approval.Kind, name)
		}
	}
	return nil
}

// placeFor returns the folder that a new package will have, and fails if it cannot have its name.
func (m *Manager) placeFor(from source.Source, name string, link bool) (string, error) {
	if err := pack.CheckName(name); err != nil {
		return "", abi.AsError(err).WithHint("give it another with --name")
	}
	if err := m.Home.CheckFree(name); err != nil {
		return "", err
	}
	if !link {
		return filepath.Join(m.Home.PluginsDir, name), nil
	}
	if !from.IsFolder() {
		return "", abi.Errorf(abi.CodeInvalidInput, "--link needs a folder, and no --ref")
	}
	return filepath.EvalSymlinks(filepath.Join(from.Location, from.Path))
}

func (m *Manager) recordInstall(ctx context.Context, action string, s *staged) {
	m.recordChange(ctx, action, s.Name, s.pin.Hash)
	m.recordGrant(ctx, abi.EventGrant, s.Name, s.pin.Hash, s.pin.Grant)
}

// Update takes the latest of a package's source, or of another ref. It asks if the package would gain anything.
func (m *Manager) Update(ctx context.Context, name, ref string, settings map[string]string) error {
	if err := m.State.Unlocked("update"); err != nil {
		return err
	}
	p, err := m.Find(ctx, name)
	if err != nil {
		return err
	}
	old, isPinned := m.State.Pins[p.Name]
	if !isPinned || !m.Home.Owns(p.Name) {
		return abi.Errorf(abi.CodeInvalidInput, "%s was not installed by grotto plugin add, so it has no source", p.Name).
			WithHint("change it where it is: %s", p.Dir)
	}
	from, err := source.Parse(old.Source, cmp.Or(ref, old.Ref), old.Path)
	if err != nil {
		return err
	}
	s, err := m.stage(ctx, p.Name, from, old.Grant, settings)
	if err != nil {
		return err
	}
	if s.pin.Hash == old.Hash && p.Hash == old.Hash && s.pin.Ref == old.Ref && len(settings) == 0 {
		m.Console.Notef("%s is up to date.", p.Name)
		return nil
	}

	kept, gained := grant.CarryOver(old.Grant, policy.AskedWith(p.Manifest, old.Grant), s.asked)
	kept.Plugins = nil
	if err := m.checkLoads(s, policy.MergeGrants(kept, gained)); err != nil {
		return err
	}
	proposal, err := m.propose(ctx, grant.Request{Package: s.asPackage(kept), Dir: p.Dir, More: gained})
	if err != nil {
		return err
	}
	proposal.NewPlugins = policy.NewApprovals(proposal.Added.Plugins, old.Grant.Plugins)
	s.pin.Grant = proposal.Holder.Grant
	m.introduce(s, s.pin.Grant.Plugins)
	if err := m.confirmChange(ctx, old.Grant, proposal, "Update it?"); err != nil {
		return m.recordRefusal(ctx, p.Name, gained, err)
	}
	if err := m.Home.Install(ctx, p.Name, s.files, s.pin, &old); err != nil {
		return err
	}
	m.recordInstall(ctx, "package.update", s)
	m.Console.Notef("Updated %s.", p.Name)
	return nil
}

// confirmChange says how a proposal differs from the grant before it, and asks if the package would gain anything.
func (m *Manager) confirmChange(ctx context.Context, before abi.Grant, proposal grant.Proposal, question string) error {
	if lost := policy.Beyond(before, proposal.Holder.Grant); !policy.IsEmptyGrant(lost) {
		holder := advice.Holder{Name: proposal.Holder.Name, Grant: before, Plugins: proposal.Holder.Plugins}
		m.Console.Notef("It will no longer be able to:\n%s", Describe(advice.Consent(lost, holder)))
	}
	m.warnOfPlugins(proposal)
	if policy.IsEmptyGrant(proposal.Added) && len(proposal.NewPlugins) == 0 {
		m.Console.Notef("It asks for no new permission.")
		return nil
	}
	m.Console.Notef("It will also be able to:\n%s", Describe(proposal.Consent()))
	return m.confirm(ctx, question)
}
