package account

import (
	"context"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

// History is what a tenant has of one package.
type History struct {
	// Versions are those that are kept, newest first, and InUse is the number of the one in use, or 0.
	Versions []store.Package
	InUse    int64
	// Reviews are the changes to it that wait for the operator.
	Reviews []store.Review
}

// History lists the versions of a package.
func (a *Admission) History(ctx context.Context, name string) (history History, err error) {
	owner, err := a.tenant()
	if err != nil {
		return history, err
	}
	if err := checkPackageName(name); err != nil {
		return history, err
	}
	err = inSlot(ctx, owner.reporting, func() error {
		inUse, err := owner.store.Package(ctx, owner.id, name)
		if err != nil {
			return err
		}
		if history.Versions, err = owner.store.OldVersions(ctx, owner.id, name); err != nil {
			return err
		}
		if inUse != nil {
			history.InUse = inUse.Version
			history.Versions = append(history.Versions, *inUse)
		}
		history.Reviews, err = owner.store.ReviewsOf(ctx, owner.id, name)
		return err
	})
	if err == nil && len(history.Versions)+len(history.Reviews) == 0 {
		err = store.NoPackage(name)
	}
	slices.SortFunc(history.Versions, func(a, b store.Package) int { return int(b.Version - a.Version) })
	return history, err
}

// Rollback puts a kept version in use again, with the grant that it last had.
// Version 0 stands for the newest that is older than the one in use.
func (a *Admission) Rollback(ctx context.Context, name string, version int64) (outcome Outcome, err error) {
	err = a.change(ctx, abi.Record{Action: "package.rollback", Package: name}, func(owner *tenant) error {
		if err := checkPackageName(name); err != nil {
			return err
		}
		restored, err := owner.store.Rollback(ctx, a.author(), owner.id, name, version)
		if err != nil {
			return err
		}
		outcome, err = a.outcomeOf(ctx, owner, restored)
		return err
	})
	return outcome, err
}
