package account

import (
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// A SettingsChange gives values to some of a package's settings.
type SettingsChange struct {
	// Settings are as the tenant sent them. A blank one is unset, and the others stay as they are.
	Settings map[string]string
	// GrantAsked grants what the manifest then asks, in the same step.
	GrantAsked bool
}

// Set changes the settings of a package that is in use. What the old values allowed goes. If the new
// ones would let a package that has been granted reach more, the change needs GrantAsked.
func (a *Admission) Set(ctx context.Context, name string, change SettingsChange) (outcome Outcome, err error) {
	err = a.change(ctx, abi.Record{Action: "package.set", Package: name}, func(owner *tenant) error {
		p, err := a.existing(ctx, owner, name)
		if err != nil {
			return err
		}
		source, err := owner.sourceInUse(ctx, name)
		if err != nil {
			return err
		}
		if _, err := grant.Asked(p.PackageInfo); err != nil {
			return err
		}
		plan, gained, err := a.planSettings(ctx, owner, source, p.Manifest, change)
		if err != nil {
			return err
		}
		if wasGranted(p.Grant) && !policy.IsEmptyGrant(gained) && !change.GrantAsked {
			return abi.Errorf(store.CodeConflict, "with those settings, the package asks for %s", describeGrant(&gained)).
				WithHint(`nothing was changed; to grant that as well, add "grant": true`)
		}
		if outcome, err = a.regrant(ctx, owner, p, plan); err != nil || outcome.Review != "" {
			return err
		}
		outcome.Package, err = a.existing(ctx, owner, name)
		return err
	})
	return outcome, err
}

// planSettings returns how a change of settings changes a package's grant, and what more the manifest asks for because of it.
func (a *Admission) planSettings(
	ctx context.Context, owner *tenant, p runtime.Package, manifest abi.Manifest, change SettingsChange,
) (plan store.GrantPlan, gained abi.Grant, err error) {
	policies, err := owner.policies(ctx)
	if err != nil {
		return plan, gained, err
	}
	held := p.Grant
	asked, err := grant.Configure(ctx, grant.Change{
		Options:  runtime.Options{Policies: policies, Resolve: owner.all.base.Resolve},
		Package:  p.Name,
		Manifest: manifest,
		Held:     held,
		Values:   change.Settings,
	})
	if err != nil {
		return plan, gained, err
	}
	p.Grant, gained = grant.CarryOver(held, policy.AskedWith(manifest, held), asked)
	plan.Drop = policy.Beyond(held, p.Grant)
	plan.Add = policy.Beyond(p.Grant, policy.Drop(held, plan.Drop))
	if change.GrantAsked {
		proposed, err := a.propose(ctx, owner, p, asked, true)
		if err != nil {
			return plan, gained, err
		}
		plan.Add = policy.MergeGrants(plan.Add, proposed)
	}
	plan.Add.Settings = policy.ChangedSettings(held.Settings, asked.Settings)
	return plan, gained, nil
}

// sourceInUse returns the version of a package that the database has in use, as an engine takes it.
func (t *tenant) sourceInUse(ctx context.Context, name string) (runtime.Package, error) {
	stored, err := t.store.Package(ctx, t.id, name)
	if err != nil {
		return runtime.Package{}, err
	}
	if stored == nil {
		return runtime.Package{}, store.NoPackage(name)
	}
	return t.source(*stored), nil
}
