package account

import (
	"context"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// An Outcome is a package after a change to it.
type Outcome struct {
	Package
	// Version is the number of the version now in use, if the change chose one.
	Version int64
	// Review is the id of the review that the change waits for, or empty if it has been made.
	Review string
}

// current returns a package as the database has it now, whatever this server last saw. It is nil if there is none.
func (a *Admission) current(ctx context.Context, owner *tenant, name string) (*Package, error) {
	owner.changed.Store(true)
	packages, err := a.Packages(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(packages, func(p Package) bool { return p.Name == name }); i >= 0 {
		return &packages[i], nil
	}
	return nil, nil
}

// existing is current for a package that must be there.
func (a *Admission) existing(ctx context.Context, owner *tenant, name string) (Package, error) {
	p, err := a.current(ctx, owner, name)
	if err != nil {
		return Package{}, err
	}
	if p == nil {
		return Package{}, store.NoPackage(name)
	}
	return *p, nil
}

// wasGranted reports whether a grant gives anything, or pins its package's plugins.
func wasGranted(held abi.Grant) bool { return !policy.IsEmptyGrant(held) || held.Plugins != nil }

// propose returns what to add to the grant of a package, which need not be in use yet, so as to give it more.
// It fails if that is malformed, or if the policies forbid it.
func (a *Admission) propose(
	ctx context.Context, owner *tenant, p runtime.Package, more abi.Grant, approvesPlugins bool,
) (abi.Grant, error) {
	contents, err := owner.store.Contents(ctx, owner.id)
	if err != nil {
		return abi.Grant{}, err
	}
	request := grant.Request{Options: owner.options(contents), Package: p, More: more, ApprovesPlugins: approvesPlugins}
	// Only a call grant depends on the other packages, and they may take long to load.
	if len(more.Permissions.Call) > 0 {
		owner.changed.Store(true)
		if request.Plugins, err = a.Plugins(ctx); err != nil {
			return abi.Grant{}, err
		}
	} else {
		request.Plugins = approvedTools(contents.Packages)
	}
	ctx, charge := a.chargeLoads(ctx)
	defer charge()
	proposal, err := grant.Propose(ctx, request)
	return proposal.Added, err
}

// approvedTools names the tools of some packages, without loading them, so that no other package takes one's name.
func approvedTools(packages []store.Package) (tools []abi.PluginInfo) {
	for _, p := range packages {
		for _, approval := range p.Grant.Plugins {
			if approval.Kind == abi.KindTool {
				tools = append(tools, abi.PluginInfo{Name: approval.Name, Kind: approval.Kind, Package: p.Name})
			}
		}
	}
	return tools
}

// planGrant returns the plan for adding to the grant of a package that is in use. With nil, it adds what the manifest asks.
func (a *Admission) planGrant(ctx context.Context, owner *tenant, p Package, given *abi.Grant) (plan store.GrantPlan, err error) {
	source, err := owner.sourceInUse(ctx, p.Name)
	if err != nil {
		return plan, err
	}
	if given != nil {
		plan.Add, err = a.propose(ctx, owner, source, *given, policy.IsEmptyGrant(*given))
		return plan, err
	}
	if _, err := grant.Asked(p.PackageInfo); err != nil {
		return plan, err
	}
	plan, _, err = a.planSettings(ctx, owner, source, p.Manifest, SettingsChange{GrantAsked: true})
	return plan, err
}

// Grant adds to a package's grant, within the policies. With nil, it adds what the manifest asks.
func (a *Admission) Grant(ctx context.Context, name string, given *abi.Grant) (outcome Outcome, err error) {
	refused := abi.Record{Event: abi.EventGrant, Package: name, Detail: describeGrant(given)}
	err = a.change(ctx, refused, func(owner *tenant) error {
		p, err := a.existing(ctx, owner, name)
		if err != nil {
			return err
		}
		plan, err := a.planGrant(ctx, owner, p, given)
		if err != nil {
			return err
		}
		outcome, err = a.regrant(ctx, owner, p, plan)
		return err
	})
	return outcome, err
}

// regrant changes the grant of a package that is in use, or else has the change wait for the operator.
func (a *Admission) regrant(ctx context.Context, owner *tenant, p Package, plan store.GrantPlan) (Outcome, error) {
	outcome := Outcome{Package: p}
	policies, err := owner.policies(ctx)
	if err != nil {
		return outcome, err
	}
	mustWait, err := owner.grantNeedsReview(ctx, p, plan.Add, policies)
	if err != nil {
		return outcome, err
	}
	if mustWait {
		proposal := store.Proposal{Declaration: declarationOf(p.PackageInfo), Plan: plan}
		outcome.Review, err = owner.store.ProposeGrant(ctx, a.author(), owner.id, p.Name, p.Hash, proposal)
		return outcome, err
	}
	outcome.Grant, err = owner.store.Grant(ctx, a.author(), owner.id, p.Name, p.Hash, plan)
	return outcome, err
}

func needsReview(policies []abi.Policy) bool {
	return slices.ContainsFunc(policies, func(p abi.Policy) bool { return p.Review })
}

// grantNeedsReview reports whether adding more to the grant of p must wait for the operator.
// What a package of the catalog asks for, the operator has reviewed already.
func (t *tenant) grantNeedsReview(ctx context.Context, p Package, more abi.Grant, policies []abi.Policy) (bool, error) {
	if !needsReview(policies) {
		return false, nil
	}
	stored, err := t.store.Package(ctx, t.id, p.Name)
	if err != nil {
		return false, err
	}
	approved := p.Grant
	if stored != nil && stored.FromCatalog && stored.Hash == p.Hash {
		approved = policy.MergeGrants(approved, policy.AskedWith(p.Manifest, policy.MergeGrants(approved, more)))
	}
	// An entry of the call list may now name another plugin, or reach further, though its text is the same.
	for entry, earlier := range p.Grant.Callees {
		callee, isGrantedAgain := more.Callees[entry]
		isSameLoan := store.ToJSON(more.Loans[entry]) == store.ToJSON(p.Grant.Loans[entry])
		if isGrantedAgain && (callee != earlier || !isSameLoan) {
			return true, nil
		}
	}
	return !policy.IsEmptyGrant(policy.Beyond(more, approved)), nil
}

// Revoke takes a package's whole grant.
func (a *Admission) Revoke(ctx context.Context, name string) (outcome Outcome, err error) {
	err = a.change(ctx, abi.Record{Event: abi.EventRevoke, Package: name}, func(owner *tenant) error {
		if err := checkPackageName(name); err != nil {
			return err
		}
		// This comes before any loading, which a hostile package could make fail.
		if err := owner.store.Revoke(ctx, a.author(), owner.id, name); err != nil {
			return err
		}
		outcome.Package, err = a.existing(ctx, owner, name)
		return err
	})
	return outcome, err
}

// An Increase is what a version of a package asks for beyond what another was given or asked for.
type Increase struct {
	Grant abi.Grant `json:"grant,omitzero"`
	// Plugins are those that the other did not have, or that would be shown more than they were.
	Plugins []abi.PluginInfo `json:"plugins,omitzero"`
	// Settings are those that it has come to require.
	Settings []string `json:"settings,omitempty"`
}

// IncreaseOver returns what next asks for that earlier did not, and that is not held already.
func IncreaseOver(next, earlier store.Declaration, held abi.Grant) Increase {
	covered := policy.MergeGrants(policy.AskedAtMost(earlier.Manifest, held), held)
	var more Increase
	if beyond := policy.Beyond(policy.AskedAtMost(next.Manifest, held), covered); !policy.IsEmptyGrant(beyond) {
		more.Grant = beyond
	}
	neededBefore := policy.MissingSettings(earlier.Manifest.Settings, held.Settings)
	more.Settings = slices.DeleteFunc(policy.MissingSettings(next.Manifest.Settings, held.Settings), func(name string) bool {
		return slices.Contains(neededBefore, name)
	})
	approved := policy.Approve(earlier.Plugins, earlier.Manifest.Match)
	for _, plugin := range next.Plugins {
		approval := policy.Approve([]abi.PluginInfo{plugin}, next.Manifest.Match)
		if len(policy.NewApprovals(approval, approved)) > 0 {
			more.Plugins = append(more.Plugins, plugin)
		}
	}
	return more
}

// IsEmpty reports whether nothing more is asked for.
func (i Increase) IsEmpty() bool {
	return policy.IsEmptyGrant(i.Grant) && len(i.Plugins)+len(i.Settings) == 0
}

// String lists what more is asked for.
func (i Increase) String() string {
	var parts []string
	if !policy.IsEmptyGrant(i.Grant) {
		parts = append(parts, describeGrant(&i.Grant))
	}
	for _, plugin := range i.Plugins {
		parts = append(parts, "the new or changed "+string(plugin.Kind)+" plugin "+plugin.Name)
	}
	for _, name := range i.Settings {
		parts = append(parts, "the new setting "+name)
	}
	return strings.Join(parts, ", and ")
}

// describeGrant words a grant for an error or a record. nil stands for what the manifest asks.
func describeGrant(given *abi.Grant) string {
	if given == nil {
		return "what its manifest asks"
	}
	return store.Shorten(store.ToJSON(given))
}
