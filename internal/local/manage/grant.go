package manage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// Grant adds to a package's grant. With nothing given, it adds what the manifest asks.
func (m *Manager) Grant(ctx context.Context, p Installed, more abi.Grant) (err error) {
	if err := m.State.Unlocked("grant"); err != nil {
		return err
	}
	name := term.Line(p.Name)
	if policy.IsEmptyGrant(more) {
		if more, err = policy.AskedBy(p.Name, p.Manifest, p.Problems); err != nil {
			return err
		} else if policy.IsEmptyGrant(more) {
			return abi.Errorf(abi.CodeInvalidInput, "%s has no manifest that asks for anything", p.Name).
				WithHint("name what to grant with --net, --lan, --secret, --env or --call, or find out with: grotto plugin grant %s --learn ARG…", advice.Quote(p.Name))
		}
	}
	plugins, err := m.Plugins(ctx)
	if err != nil {
		return err
	}
	if more, err = policy.Settle(more, m.State.Policies, plugins); err != nil {
		return err
	}
	m.Console.Notef("%s (%s) will be able to:\n%s", name, term.Line(p.Dir), Describe(more, policy.MergeGrants(p.Grant, more), plugins))
	if err := m.confirm(ctx, "Grant this?"); err != nil {
		return err
	}
	err = m.Home.EditGrant(ctx, p.Dir, p.Hash, func(held abi.Grant) (abi.Grant, error) {
		merged := policy.MergeGrants(held, more)
		return merged, policy.CheckGrant(merged)
	})
	if err == nil {
		m.record(ctx, abi.EventGrant, p.Name, p.Hash, more)
		m.Console.Notef("Granted to %s.", name)
	}
	return err
}

// Learn runs a package with placeholders and no network, and offers to grant what it tried.
func (m *Manager) Learn(ctx context.Context, p Installed, request runtime.Request, more abi.Permissions) error {
	if err := m.State.Unlocked("grant"); err != nil {
		return err
	}
	request.Plugin, request.Limits = p.Name, m.Limits
	learnt, err := with(m, slices.Concat(m.State.Packages, m.State.Disabled), func(engine *runtime.Engine) (abi.Permissions, error) {
		return engine.Learn(ctx, request)
	})
	if err != nil {
		return fmt.Errorf("%s made no request that needs a grant, and failed: %w", p.Name, err)
	}
	if learnt = policy.Merge(learnt, more); policy.IsEmpty(learnt) {
		m.Console.Notef("%s tried nothing that it is not granted.", term.Line(p.Name))
		return nil
	}
	if err := m.Console.Result("grotto plugin grant " + advice.Quote(p.Name) + " " + advice.Flags(learnt)); err != nil {
		return err
	}
	return m.Grant(ctx, p, abi.Grant{Permissions: learnt})
}

// Revoke takes permissions from a package. With none given, it takes the whole grant.
func (m *Manager) Revoke(ctx context.Context, p Installed, gone abi.Permissions) error {
	if err := m.State.Unlocked("revoke"); err != nil {
		return err
	}
	var taken abi.Grant
	err := m.Home.EditGrant(ctx, p.Dir, "", func(held abi.Grant) (abi.Grant, error) {
		if taken = held; policy.IsEmpty(gone) {
			return abi.Grant{}, nil
		}
		kept := held
		kept.Permissions, kept.Callees = policy.Remove(held.Permissions, gone), maps.Clone(held.Callees)
		maps.DeleteFunc(kept.Callees, func(entry string, _ abi.Callee) bool { return slices.Contains(gone.Call, entry) })
		if advice.Flags(kept.Permissions) == advice.Flags(held.Permissions) {
			return held, abi.Errorf(abi.CodeNotFound, "%s was not granted %s", p.Name, advice.Flags(gone)).WithHint("it has: %s", cmp.Or(advice.Flags(held.Permissions), "nothing"))
		}
		taken = abi.Grant{Permissions: gone}
		return kept, nil
	})
	if err == nil {
		m.record(ctx, abi.EventRevoke, p.Name, p.Hash, taken)
		m.Console.Notef("Revoked from %s: %s", term.Line(p.Name), cmp.Or(advice.Flags(taken.Permissions), "everything"))
	}
	return err
}

// Ungranted returns what the package's manifest asks for and its grant does not give.
func (p Installed) Ungranted() abi.Grant { return policy.Beyond(policy.Asked(p.Manifest), p.Grant) }
