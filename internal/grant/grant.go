// Package grant works out what granting would give a package, once for the command line and for tenants.
// Storing the result, and asking anyone, are its callers' jobs.
package grant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// A Request asks to add to a package's grant.
type Request struct {
	// Options are those of the user's engine. Their packages are not used.
	Options runtime.Options
	// Package has the grant that is held now.
	Package runtime.Package
	// Dir is the folder that a package which is not yet installed will have.
	Dir string
	// Plugins are all that there are now.
	Plugins []abi.PluginInfo
	More    abi.Grant
	// ApprovesPlugins also approves the plugins that the package has come to declare since it was last granted.
	ApprovesPlugins bool
}

// A Proposal is what would be granted.
type Proposal struct {
	// Added is what to merge into the grant that is held. It is tied to its callees, and has all the approvals.
	Added abi.Grant
	// Holder is the package as it would then be.
	Holder advice.Holder
	// NewPlugins are those that were not approved before, or that would be shown more pages.
	NewPlugins []abi.Approval
	// Unapproved are plugins that the package would declare only once it sees its new variables.
	// Nobody has been shown them as part of the package, so they would be skipped.
	Unapproved []abi.PluginInfo
	// MayClearStorage says that it has storage, and would reach further than it did.
	MayClearStorage bool
}

// Propose checks a request against the policies, and ties it to the plugins that there are.
func Propose(ctx context.Context, request Request) (Proposal, error) {
	held, added := request.Package.Grant, request.More
	whole := policy.MergeGrants(held, added)
	if err := cmp.Or(policy.CheckGrant(added), policy.CheckGrant(whole)); err != nil {
		return Proposal{}, err
	}
	approved, unapproved, manifest, err := request.sortPlugins(ctx, whole)
	if err != nil {
		return Proposal{}, err
	}
	added.Plugins = policy.Approve(approved, policy.ExtractorMatch(whole, manifest))
	if request.keepsApprovals() {
		keepDefinitions(added.Plugins, held.Plugins)
	}

	isOwn := func(plugin abi.PluginInfo) bool { return !plugin.IsBuiltin && plugin.Package == request.Package.Name }
	plugins := slices.DeleteFunc(slices.Clone(request.Plugins), isOwn)
	if err := checkToolNames(approved, plugins); err != nil {
		return Proposal{}, err
	}
	for _, plugin := range approved {
		plugin.Dir = cmp.Or(request.Dir, plugin.Dir)
		plugin.Grant, plugin.Permissions = whole, whole.Permissions
		plugins = append(plugins, plugin)
	}
	if added, err = policy.Bind(added, plugins); err != nil {
		return Proposal{}, err
	}
	if err := advice.ReaderOf(ctx).CheckAllowed(added, request.Options.Policies); err != nil {
		return Proposal{}, err
	}
	whole = policy.MergeGrants(held, added)
	return Proposal{
		Added:           added,
		Holder:          advice.Holder{Name: request.Package.Name, Grant: whole, Plugins: plugins},
		NewPlugins:      policy.NewApprovals(added.Plugins, held.Plugins),
		Unapproved:      unapproved,
		MayClearStorage: held.Permissions.Storage != nil && policy.ReachesFurther(whole, held),
	}, nil
}

// Consent says what the package would gain.
func (p Proposal) Consent() []advice.Line {
	gained := p.Added
	gained.Plugins = p.NewPlugins
	lines := advice.Consent(gained, p.Holder)
	if p.MayClearStorage {
		lines = append(lines, advice.Line{Text: "start its storage afresh, if it stored anything while it could see what is private"})
	}
	return lines
}

// sortPlugins returns the package's plugins that would be approved under a grant, and those that would not.
//
// What is approved is what the package shows before it has the grant, since it can export something
// else once it sees a variable. Only a package that shows nothing until then is taken as it will be.
func (r Request) sortPlugins(ctx context.Context, whole abi.Grant) (approved, unapproved []abi.PluginInfo, _ abi.Manifest, _ error) {
	held := r.Package.Grant
	before, err := r.load(ctx, held)
	if err != nil {
		return nil, nil, abi.Manifest{}, err
	}
	after := before
	if len(policy.VariableNames(r.More.Permissions))+len(r.More.Settings) > 0 {
		if after, err = r.load(ctx, whole); err != nil {
			return nil, nil, abi.Manifest{}, err
		}
	}
	approved = before.Plugins
	if len(approved) == 0 {
		approved = after.Plugins
	}
	if r.keepsApprovals() {
		approved = nil
		for _, approval := range held.Plugins {
			approved = append(approved, infoOf(approval, r.Package, before.Plugins))
		}
	}
	approvals := abi.Grant{Plugins: policy.Approve(approved, nil)}
	for _, plugin := range after.Plugins {
		if !policy.IsApproved(approvals, plugin) {
			unapproved = append(unapproved, plugin)
		}
	}
	return approved, unapproved, before.Manifest, nil
}

// keepsApprovals reports whether the package's plugins stay those that were approved before.
func (r Request) keepsApprovals() bool { return len(r.Package.Grant.Plugins) > 0 && !r.ApprovesPlugins }

// keepDefinitions gives each approval the definition that it had before. Both lists are in the same order.
func keepDefinitions(approvals, held []abi.Approval) {
	for i := range approvals {
		approvals[i].Definition = held[i].Definition
	}
}

// checkToolNames fails if a tool would take the name of another package's. The
// tool b_c of the package a, and the tool c of the package a_b, have the same one.
func checkToolNames(own, others []abi.PluginInfo) error {
	for _, plugin := range own {
		for _, other := range others {
			if plugin.Kind == abi.KindTool && other.Kind == abi.KindTool && plugin.Name == other.Name {
				return abi.Errorf(abi.CodeInvalidPlugin, "the package %s already has a tool %q", other.Package, other.Name).
					WithHint("install %s under another name", plugin.Package)
			}
		}
	}
	return nil
}

// infoOf describes an approved plugin, which its package may not declare at the moment.
func infoOf(approval abi.Approval, p runtime.Package, declared []abi.PluginInfo) abi.PluginInfo {
	for _, plugin := range declared {
		if policy.IsApproved(abi.Grant{Plugins: []abi.Approval{approval}}, plugin) {
			return plugin
		}
	}
	return abi.PluginInfo{Name: approval.Name, Kind: approval.Kind, Package: p.Name, Dir: p.Dir}
}

// load returns all that the package declares under a grant, approved or not. A package has no network while it loads.
func (r Request) load(ctx context.Context, grant abi.Grant) (runtime.PackageInfo, error) {
	p, options := r.Package, r.Options
	p.Grant = grant
	p.Grant.Plugins, p.AllTools = nil, true
	options.Packages = []runtime.Package{p}
	// A secret is often set after it is granted. The package sees only its placeholder, so any value will do.
	options.LookupEnv = func(name string) (string, bool) {
		if _, isSecret := grant.Permissions.Secrets[name]; isSecret {
			return "any value", true
		}
		if r.Options.LookupEnv == nil {
			return "", false
		}
		return r.Options.LookupEnv(name)
	}
	engine, err := runtime.New(options)
	if err != nil {
		return runtime.PackageInfo{}, err
	}
	defer engine.Close()
	infos, err := engine.Packages(ctx)
	if err != nil {
		return runtime.PackageInfo{}, err
	}
	return infos[0], nil
}

// Asked returns what a loaded package's manifest asks for. It fails if the manifest is malformed.
func Asked(p runtime.PackageInfo) (abi.Grant, error) {
	for _, problem := range p.Problems {
		if errors.Is(problem, policy.ErrBadManifest) {
			return abi.Grant{}, fmt.Errorf("package %q: %w", p.Name, problem)
		}
	}
	return policy.Asked(p.Manifest), nil
}

// LacksVariables reports whether a package's problem may go once it is granted some variables, or given its settings.
func LacksVariables(problem *abi.Error) bool {
	return slices.ContainsFunc(problem.Remedies(), func(remedy abi.Remedy) bool {
		return remedy.Kind == abi.RemedyGrantVariables || remedy.Kind == abi.RemedyGiveSettings
	})
}

// Pin migrates a grant of format version 1, which recorded neither its package's plugins nor what its
// calls reach. Both are pinned as they are now, so that all that worked goes on working.
func Pin(old abi.Grant, p runtime.PackageInfo, plugins []abi.PluginInfo) abi.Grant {
	pinned := policy.RecordLoans(old, plugins)
	if pinned.Plugins == nil {
		pinned.Plugins = policy.Approve(p.Plugins, policy.ExtractorMatch(old, p.Manifest))
	}
	return pinned
}
