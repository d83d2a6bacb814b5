package account

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

// This file keeps what a server loads and caches for a tenant to what that tenant uses.

// summaryOf returns the [store.Package.Summary] of a package that declares some plugins.
func summaryOf(plugins []abi.PluginInfo) string {
	var names []abi.PluginInfo
	for _, plugin := range plugins {
		names = append(names, abi.PluginInfo{Name: plugin.Name, Kind: plugin.Kind})
	}
	return store.ToJSON(names)
}

// expectedOf returns the plugins that a stored package will declare, or nil if only loading it would tell.
func expectedOf(p store.Package) (plugins []abi.PluginInfo) {
	for _, approval := range p.Grant.Plugins {
		plugins = append(plugins, abi.PluginInfo{Name: approval.Name, Kind: approval.Kind})
	}
	if plugins == nil && json.Unmarshal([]byte(p.Summary), &plugins) != nil {
		// An earlier release stored no summary.
		return nil
	}
	return plugins
}

// dropRemovedCaches deletes the snapshots of each tenant that the database no longer has.
func (ts *Tenants) dropRemovedCaches(ctx context.Context) error {
	if ts.base.Pool == nil {
		return nil
	}
	const pageSize = 1000
	var ids []string
	for after := ""; ; {
		page, next, err := ts.store.Tenants(ctx, "", after, pageSize)
		if err != nil {
			return err
		}
		for _, tenant := range page {
			ids = append(ids, tenant.ID)
		}
		if next == "" {
			ts.base.Pool.RetainTenants(ids)
			return nil
		}
		after = next
	}
}
