package manage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// propose works out a grant, among the plugins that are in use.
func (m *Manager) propose(ctx context.Context, request grant.Request) (grant.Proposal, error) {
	plugins, err := m.Plugins(ctx)
	if err != nil {
		return grant.Proposal{}, err
	}
	request.Options, request.Plugins = m.engineOptions(nil), plugins
	proposal, err := grant.Propose(ctx, request)
	return proposal, m.recordRefusal(ctx, request.Package.Name, request.More, err)
}

// Grant adds to a package's grant. With nothing given, it adds what the manifest
// asks, and approves any plugin that the package has come to declare.
func (m *Manager) Grant(ctx context.Context, p Installed, more abi.Grant) (err error) {
	if err := m.State.Unlocked("grant"); err != nil {
		return m.recordRefusal(ctx, p.Name, more, err)
	}
	if more.Permissions, err = withCredentials(more.Permissions, policy.AskedWith(p.Manifest, p.Grant)); err != nil {
		return err
	}
	request := grant.Request{Package: p.source, More: more, ApprovesPlugins: policy.IsEmptyGrant(more)}
	if request.ApprovesPlugins {
		if _, err = grant.Asked(p.PackageInfo); err != nil {
			return err
		}
		if request.More, err = m.askedWith(ctx, p.Name, p.Manifest, p.Grant, nil); err != nil {
			return err
		}
	}
	proposal, err := m.propose(ctx, request)
	if err != nil {
		return err
	}
	isUnapproved := func(approval abi.Approval) bool { return p.Grant.Plugins != nil || approval.Kind == abi.KindTool }
	if policy.IsEmptyGrant(request.More) && !slices.ContainsFunc(proposal.NewPlugins, isUnapproved) {
		const hint = "name what to grant with --net, --lan, --secret, --env or --call, " +
			"or find out with: grotto plugin grant %s --learn ARG…"
		return abi.Errorf(abi.CodeInvalidInput, "%s has no manifest that asks for anything", p.Name).
			WithHint(hint, advice.Quote(p.Name))
	}

	m.Console.Notef("%s (%s) will be able to:\n%s", term.Line(p.Name), term.Line(p.Dir), Describe(proposal.Consent()))
	m.warnOfPlugins(proposal)
	if err := m.confirm(ctx, "Grant this?"); err != nil {
		return m.recordRefusal(ctx, p.Name, request.More, err)
	}
	err = m.Home.EditGrant(ctx, p.Dir, p.Hash, func(held abi.Grant) (abi.Grant, error) {
		merged := policy.MergeGrants(held, proposal.Added)
		return merged, policy.CheckGrant(merged)
	})
	if err != nil {
		return err
	}
	m.recordGrant(ctx, abi.EventGrant, p.Name, p.Hash, proposal.Added)
	m.Console.Notef("Granted to %s.", term.Line(p.Name))
	return nil
}

// Learn runs a package with placeholders and no network, and offers to grant what it tried.
func (m *Manager) Learn(ctx context.Context, p Installed, request runtime.Request, more abi.Permissions) error {
	if err := m.State.Unlocked("grant"); err != nil {
		return err
	}
	request.Plugin, request.Limits = cmp.Or(request.Plugin, p.Name), m.Limits
	packages := m.allPackages()
	for i := range packages {
		packages[i].AllTools = packages[i].Name == p.Name
	}
	learnt, err := with(m, packages, func(engine *runtime.Engine) (abi.Permissions, error) {
		return engine.Learn(ctx, request)
	})
	if err != nil {
		return fmt.Errorf("%s made no request that needs a grant, and failed: %w", p.Name, err)
	}
	learnt = policy.Merge(learnt, more)
	if policy.IsEmpty(learnt) {
		m.Console.Notef("%s tried nothing that it is not granted.", term.Line(p.Name))
		return nil
	}
	if err := m.Console.Result(advice.CommandLine.GrantCommand(p.Name, learnt)); err != nil {
		return err
	}
	return m.Grant(ctx, p, abi.Grant{Permissions: learnt})
}

// WithAllTools describes a package as it would be if all its tools were approved.
func (m *Manager) WithAllTools(ctx context.Context, p Installed) (runtime.PackageInfo, error) {
	p.source.AllTools = true
	return with(m, []runtime.Package{p.source}, func(engine *runtime.Engine) (runtime.PackageInfo, error) {
		infos, err := engine.Packages(ctx)
		if err != nil {
			return runtime.PackageInfo{}, err
		}
		return infos[0], nil
	})
}

// Revoke takes permissions from a package. With none given, it takes the whole grant.
func (m *Manager) Revoke(ctx context.Context, p Installed, gone abi.Permissions) error {
	if err := m.State.Unlocked("revoke"); err != nil {
		return err
	}
	taken := abi.Grant{Permissions: gone}
	err := m.Home.EditGrant(ctx, p.Dir, "", func(held abi.Grant) (abi.Grant, error) {
		if policy.IsEmpty(gone) {
			taken = held
			return policy.RevokeAll(held), nil
		}
		kept := policy.Revoke(held, gone)
		if gone.Storage != nil {
			taken.Permissions.Storage = held.Permissions.Storage
		}
		if advice.Flags(kept.Permissions) == advice.Flags(held.Permissions) {
			return held, abi.Errorf(abi.CodeNotFound, "%s was not granted %s", p.Name, advice.Flags(gone)).
				WithHint("it has: %s", cmp.Or(advice.Flags(held.Permissions), "nothing"))
		}
		return kept, nil
	})
	if err != nil {
		return err
	}
	m.recordGrant(ctx, abi.EventRevoke, p.Name, p.Hash, taken)
	m.Console.Notef("Revoked from %s: %s", term.Line(p.Name), cmp.Or(advice.Flags(taken.Permissions), "everything"))
	return nil
}

// Ungranted returns what the package's manifest asks for and its grant does not give.
func (p Installed) Ungranted() abi.Grant {
	return policy.Beyond(policy.AskedWith(p.Manifest, p.Grant), p.Grant)
}

// PinOldGrants migrates the grants of format version 1, and reports whether it changed any. A grant
// whose package does not load now, or that cannot be written now, is left for a later command.
func (m *Manager) PinOldGrants(ctx context.Context) (changed bool) {
	isCurrent := func(p runtime.Package) bool {
		wasNeverGranted := policy.IsEmptyGrant(p.Grant) && p.Hash == ""
		return wasNeverGranted || policy.IsPinned(p.Grant)
	}
	old := slices.DeleteFunc(m.allPackages(), isCurrent)
	if len(old) == 0 || len(m.State.Locks) > 0 {
		return false
	}
	infos, err := with(m, old, func(engine *runtime.Engine) ([]runtime.PackageInfo, error) { return engine.Packages(ctx) })
	if err != nil {
		return false
	}
	plugins, err := m.Plugins(ctx)
	if err != nil {
		return false
	}
	for _, info := range infos {
		pin := func(held abi.Grant) (abi.Grant, error) { return grant.Pin(held, info, plugins), nil }
		if len(info.Plugins) > 0 && m.Home.EditGrant(ctx, info.Dir, info.Hash, pin) == nil {
			m.recordChange(ctx, "grant.migrate", info.Name, info.Hash)
			changed = true
		}
	}
	return changed
}
