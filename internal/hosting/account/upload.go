package account

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/pack"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// UploadOptions say what grant a new version gets. With neither, it has none, unless its files are the same.
type UploadOptions struct {
	// KeepGrant keeps the grant of the version in use. The upload is refused if it asks for more than that one.
	KeepGrant bool
	// GrantAsked grants what the manifest asks, in the same step.
	GrantAsked bool
}

// An upload is a package that has arrived whole, and loads.
type upload struct {
	archive []byte
	source  runtime.Package
	info    runtime.PackageInfo
	// stored is how the store knows it.
	stored      store.Package
	declaration store.Declaration
}

// Upload loads the package in a .tar.gz with no permissions, and then stores it as the version in use.
// Under a policy of review, it is stored to wait for the operator.
func (a *Admission) Upload(ctx context.Context, name string, body io.Reader, options UploadOptions) (Outcome, error) {
	var outcome Outcome
	err := a.attempt(ctx, abi.Record{Action: "package.upload", Package: name}, func(owner *tenant) error {
		if err := pack.CheckName(name); err != nil {
			return err
		}
		return inSlot(ctx, owner.uploading, func() error {
			received, release, err := a.receive(ctx, owner, name, body)
			if err != nil {
				return err
			}
			defer release()
			return inSlot(ctx, owner.changing, func() (err error) {
				outcome, err = a.put(ctx, owner, received, options)
				return err
			})
		})
	})
	return outcome, err
}

// receive reads and loads an upload. Its memory counts against the tenant until release is called.
func (a *Admission) receive(
	ctx context.Context, owner *tenant, name string, body io.Reader,
) (received upload, release func(), err error) {
	spooled, err := owner.all.spools.receive(body)
	if err != nil {
		return upload{}, nil, err
	}
	defer spooled.close()

	if !owner.all.unpacking.take(ctx, slotWait) {
		return upload{}, nil, abi.Errorf(abi.CodeOverloaded, "too many uploads are being unpacked").WithHint("try again")
	}
	var archive []byte
	var files pack.Files
	archive, err = spooled.bytes()
	if err == nil {
		var unpackErr error
		err = a.Compute(ctx, func() { files, unpackErr = pack.Unpack(bytes.NewReader(archive)) })
		err = cmp.Or(err, unpackErr)
	}
	if err == nil {
		// The files are copied for the bundler, and the archive for the database.
		release, err = owner.account.Reserve(2 * (sizeOf(files) + len(archive)))
	}
	owner.all.unpacking.release()
	if err != nil {
		return upload{}, nil, err
	}

	ctx, charge := a.chargeLoads(ctx)
	defer charge()
	received, err = inspect(ctx, owner.options(store.Contents{}), name, archive, files)
	if err != nil {
		release()
		return upload{}, nil, err
	}
	return received, release, nil
}

func sizeOf(files pack.Files) (size int) {
	for path, data := range files {
		size += len(path) + len(data)
	}
	return size
}

// inspect loads files as the only package of an engine, and fails if that could never have a plugin.
func inspect(ctx context.Context, options runtime.Options, name string, archive []byte, files pack.Files) (upload, error) {
	options.Packages = []runtime.Package{{
		Name: name,
		Hash: pack.Hash(files),
		// The reply, and a review, show the tools that a grant would approve.
		AllTools: true,
		Open:     func(context.Context) (map[string][]byte, error) { return files, nil },
	}}
	engine, err := runtime.New(options)
	if err != nil {
		return upload{}, err
	}
	defer engine.Close()
	infos, err := engine.Validate(ctx, abi.Limits{})
	if err != nil {
		return upload{}, err
	}
	info := infos[0]
	if err := checkUsable(info); err != nil {
		return upload{}, err
	}

	var packageJSON struct {
		Description string `json:"description"`
	}
	_ = json.Unmarshal(files["package.json"], &packageJSON) // A package need not have one.
	declaration := declarationOf(info)
	declaration.Description = store.Shorten(packageJSON.Description)
	stored := store.Package{Name: name, Hash: info.Hash, Size: int64(max(sizeOf(files), len(archive)))}
	stored.Summary = summaryOf(info.Plugins)
	return upload{archive, options.Packages[0], info, stored, declaration}, nil
}

// checkUsable fails for a package whose manifest is malformed, or that has no plugin and would have none if granted.
func checkUsable(info runtime.PackageInfo) error {
	if _, err := grant.Asked(info); err != nil {
		return err
	}
	for _, problem := range info.Problems {
		if len(info.Plugins) == 0 && !grant.LacksVariables(problem) {
			refusal := abi.AsError(fmt.Errorf("package %q cannot be used: %w", info.Name, problem))
			if refusal.Code == abi.CodeTimeout || refusal.Code == abi.CodePermissionDenied {
				refusal.Code = abi.CodeInvalidPlugin
			}
			return refusal
		}
	}
	return nil
}

func declarationOf(info runtime.PackageInfo) store.Declaration {
	declaration := store.Declaration{Version: store.Shorten(info.Version), Manifest: info.Manifest}
	for _, plugin := range info.Plugins {
		// These belong to an installation, and not to the files.
		plugin.Package, plugin.Configured = "", false
		plugin.Permissions, plugin.Grant = abi.Permissions{}, abi.Grant{}
		declaration.Plugins = append(declaration.Plugins, plugin)
	}
	return declaration
}

// put stores an upload, with the grant that the options ask for.
func (a *Admission) put(ctx context.Context, owner *tenant, received upload, options UploadOptions) (Outcome, error) {
	outcome := Outcome{Package: Package{PackageInfo: received.info}}
	policies, err := owner.policies(ctx)
	if err != nil {
		return outcome, err
	}
	mustWait := needsReview(policies)
	var inUse *Package
	if options.KeepGrant || mustWait || len(received.info.Manifest.Settings) > 0 {
		if inUse, err = a.current(ctx, owner, received.info.Name); err != nil {
			return outcome, err
		}
	}

	var plan store.GrantPlan
	if options.KeepGrant && inUse != nil && wasGranted(inUse.Grant) {
		plan.KeepFrom = inUse.Hash
		received.source.Grant = inUse.Grant
		more := IncreaseOver(received.declaration, declarationOf(inUse.PackageInfo), inUse.Grant)
		// With the tenant's consent to the rest, or a review to come, someone does look at the increase.
		if !more.IsEmpty() && !options.GrantAsked && !mustWait {
			return outcome, abi.Errorf(store.CodeConflict, "the grant cannot be kept, since the new version asks for %s", more).
				WithHint("nothing was changed; to grant that as well, add grant=true to the query")
		}
	}
	if options.GrantAsked {
		// What needs a setting that has no value yet is granted when that is set.
		asked := policy.Asked(received.info.Manifest)
		if inUse != nil {
			asked = policy.AskedWith(received.info.Manifest, inUse.Grant)
		}
		if plan.Add, err = a.propose(ctx, owner, received.source, asked, true); err != nil {
			return outcome, err
		}
	}

	if mustWait && inUse != nil && inUse.Hash == received.info.Hash {
		if mustWait, err = owner.grantNeedsReview(ctx, *inUse, plan.Add, policies); err != nil {
			return outcome, err
		}
	}
	if mustWait {
		proposal := store.Proposal{Declaration: received.declaration, Plan: plan}
		if inUse != nil {
			proposal.Earlier = declarationOf(inUse.PackageInfo)
		}
		outcome.Review, err = owner.store.ProposeUpload(ctx, a.author(), owner.id, received.stored, received.archive, proposal)
		return outcome, err
	}
	stored, err := owner.store.PutPackage(ctx, a.author(), owner.id, received.stored, received.archive, plan)
	if err != nil {
		return outcome, err
	}
	if wasGranted(stored.Grant) || len(stored.Grant.Settings) > 0 {
		// It may load otherwise with its grant than it did with none.
		return a.outcomeOf(ctx, owner, stored)
	}
	outcome.Version = stored.Version
	return outcome, nil
}

// outcomeOf describes a version that has just been put in use.
func (a *Admission) outcomeOf(ctx context.Context, owner *tenant, stored store.Package) (Outcome, error) {
	p, err := a.existing(ctx, owner, stored.Name)
	return Outcome{Package: p, Version: stored.Version}, err
}
