package server

import (
	"context"
	"net/http"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/operator"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/reply"
)

func listPackages(ctx context.Context, r *request, _ noInput) (reply.Listing, error) {
	packages, err := r.Packages(ctx)
	if err != nil {
		return reply.Listing{}, err
	}
	plugins, err := r.Plugins(ctx)
	listing := reply.NewListing(plugins)
	for _, p := range packages {
		listing.Packages = append(listing.Packages, reply.PackageOf(p.PackageInfo, p.Grant))
	}
	return listing, err
}

// changedPackage is the reply to a change of a package.
type changedPackage struct {
	reply.Package
	VersionNumber int64  `json:"version_number,omitzero" jsonschema:"The number of the version that is now in use"`
	Review        string `json:"review,omitzero" jsonschema:"With status 202: the review that the change waits for"`
}

func changed(outcome account.Outcome, err error) (changedPackage, error) {
	return changedPackage{reply.PackageOf(outcome.PackageInfo, outcome.Grant), outcome.Version, outcome.Review}, err
}

func (p changedPackage) status() int {
	if p.Review != "" {
		return http.StatusAccepted
	}
	return http.StatusOK
}

type uploadInput struct {
	KeepGrant bool `json:"keep_grant" jsonschema:"Keep the grant. A version that asks for more is then refused"`
	Grant     bool `json:"grant" jsonschema:"Grant what the manifest asks, in the same step"`
}

func (uploadInput) hasArchive() {}

func putPackage(ctx context.Context, r *request, in uploadInput) (changedPackage, error) {
	archive, err := r.archive()
	if err != nil {
		return changedPackage{}, err
	}
	options := account.UploadOptions{KeepGrant: in.KeepGrant, GrantAsked: in.Grant}
	return changed(r.Upload(ctx, r.PathValue("name"), archive, options))
}

func deletePackage(ctx context.Context, r *request, _ noInput) (done, error) {
	return done{true}, r.Remove(ctx, r.PathValue("name"))
}

type grantInput struct {
	Permissions *abi.Permissions `json:"permissions,omitempty"`
	Limits      abi.Limits       `json:"limits,omitzero"`
	Match       []string         `json:"match,omitempty"`
}

func grant(ctx context.Context, r *request, in grantInput) (changedPackage, error) {
	given := &abi.Grant{Limits: in.Limits, Match: in.Match}
	if in.Permissions != nil {
		given.Permissions = *in.Permissions
	} else if policy.IsEmptyGrant(*given) {
		given = nil
	}
	return changed(r.Grant(ctx, r.PathValue("name"), given))
}

func revoke(ctx context.Context, r *request, _ noInput) (changedPackage, error) {
	return changed(r.Revoke(ctx, r.PathValue("name")))
}

type versionsOutput struct {
	Versions []packageVersion  `json:"versions"`
	Reviews  []operator.Review `json:"reviews,omitzero" jsonschema:"The changes to it that wait for the operator"`
}

type packageVersion struct {
	Version     int64     `json:"version"`
	Current     bool      `json:"current" jsonschema:"Whether it is the one in use"`
	Hash        string    `json:"hash"`
	Size        int64     `json:"size" jsonschema:"The bytes that it counts against storage"`
	Created     time.Time `json:"created_at,omitzero"`
	FromCatalog bool      `json:"from_catalog,omitzero"`
	Grant       abi.Grant `json:"grant,omitzero" jsonschema:"The grant that it has, or would have after a rollback"`
}

func listVersions(ctx context.Context, r *request, _ noInput) (versionsOutput, error) {
	history, err := r.History(ctx, r.PathValue("name"))
	out := versionsOutput{Versions: []packageVersion{}}
	for _, p := range history.Versions {
		out.Versions = append(out.Versions,
			packageVersion{p.Version, p.Version == history.InUse, p.Hash, p.Size, p.Created, p.FromCatalog, p.Grant})
	}
	for _, review := range history.Reviews {
		out.Reviews = append(out.Reviews, operator.DescribeReview(review))
	}
	return out, err
}

type rollbackInput struct {
	Version int64 `json:"version,omitzero" jsonschema:"Its number. By default, the newest before the one in use"`
}

func (rollbackInput) isOptional() {}

func rollback(ctx context.Context, r *request, in rollbackInput) (changedPackage, error) {
	return changed(r.Rollback(ctx, r.PathValue("name"), in.Version))
}

type catalogOutput struct {
	Catalog []catalogEntry `json:"catalog"`
	Next    string         `json:"next,omitzero"`
}

type catalogEntry struct {
	operator.Offer
	Installed     bool `json:"installed"`
	UpdateWaiting bool `json:"update_waiting,omitzero" jsonschema:"This version asks for more. Install it again to take it"`
}

func listCatalog(ctx context.Context, r *request, in operator.Paging) (catalogOutput, error) {
	limit, err := in.Size()
	if err != nil {
		return catalogOutput{}, err
	}
	entries, next, err := r.Catalog(ctx, in.After, limit)
	out := catalogOutput{Catalog: []catalogEntry{}, Next: next}
	for _, entry := range entries {
		isInstalled := entry.Installed != ""
		isBehind := isInstalled && entry.Installed != entry.Package.Hash
		out.Catalog = append(out.Catalog, catalogEntry{operator.DescribeOffer(entry.Offer), isInstalled, isBehind})
	}
	return out, err
}

type installInput struct {
	Settings map[string]string `json:"settings,omitzero" jsonschema:"Values for the settings that its manifest declares"`
	Grant    bool              `json:"grant,omitzero" jsonschema:"Grant what the manifest asks, in the same step"`
}

func (installInput) isOptional() {}

func install(ctx context.Context, r *request, in installInput) (changedPackage, error) {
	options := account.SettingsChange{Settings: in.Settings, GrantAsked: in.Grant}
	return changed(r.Install(ctx, r.PathValue("name"), options))
}

type settingsInput struct {
	Settings map[string]string `json:"settings" jsonschema:"The values to change. An empty one unsets its setting"`
	Grant    bool              `json:"grant,omitzero" jsonschema:"Grant what the manifest then asks. A change that moves a host needs this"`
}

func putSettings(ctx context.Context, r *request, in settingsInput) (changedPackage, error) {
	return changed(r.Set(ctx, r.PathValue("name"), account.SettingsChange{Settings: in.Settings, GrantAsked: in.Grant}))
}
