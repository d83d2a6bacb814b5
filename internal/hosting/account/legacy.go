package account

import (
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// pinOldGrants migrates the grants that version 1 stored, and reports whether it changed any.
// A grant whose package does not load now, or that cannot be written now, is left for the next refresh.
func (t *tenant) pinOldGrants(ctx context.Context, packages []runtime.Package) (changed bool) {
	old := map[string]abi.Grant{}
	for _, p := range packages {
		if !policy.IsEmptyGrant(p.Grant) && !policy.IsPinned(p.Grant) {
			old[p.Name] = p.Grant
		}
	}
	if len(old) == 0 {
		return false
	}
	infos, err := t.account.engine.Packages(ctx)
	if err != nil {
		return false
	}
	plugins, err := t.account.engine.Plugins(ctx)
	if err != nil {
		return false
	}
	by := store.Author{Actor: "server", RequestID: requestIDOf(ctx)}
	for _, info := range infos {
		if _, isOld := old[info.Name]; !isOld || len(info.Plugins) == 0 {
			continue
		}
		pin := func(held abi.Grant) abi.Grant { return grant.Pin(held, info, plugins) }
		if t.store.PinGrant(ctx, by, t.id, info.Name, info.Hash, pin) == nil {
			changed = true
		}
	}
	return changed
}
