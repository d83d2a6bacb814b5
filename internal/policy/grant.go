package policy

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
)

// Bind ties each entry of a grant's call list to the plugin that it names now, and records what that reaches.
func Bind(grant abi.Grant, plugins []abi.PluginInfo) (abi.Grant, error) {
	grant.Callees = map[string]abi.Callee{}
	for _, entry := range grant.Permissions.Call {
		plugin, isInstalled := Named(entry, plugins)
		if !isInstalled {
			return grant, abi.Errorf(abi.CodeNotFound, "call: there is no plugin %.200q", entry).
				WithHint("install it first: a call grant is tied to the package that it reaches")
		}
		grant.Callees[entry] = CalleeOf(plugin)
	}
	grant.Loans = nil
	return RecordLoans(grant, plugins), nil
}

// RecordLoans returns a grant in which each entry of the call list has a loan. One that
// had none gets all that it reaches now.
func RecordLoans(grant abi.Grant, plugins []abi.PluginInfo) abi.Grant {
	loans := overlay(grant.Loans, nil)
	for _, entry := range grant.Permissions.Call {
		if _, isRecorded := loans[entry]; !isRecorded {
			loans[entry] = currentLoan(grant, entry, plugins)
		}
	}
	grant.Loans = loans
	return grant
}

// IsPinned reports whether a grant records its package's plugins, and the loan of each call entry.
func IsPinned(grant abi.Grant) bool {
	lacksLoan := func(entry string) bool {
		_, isRecorded := grant.Loans[entry]
		return !isRecorded
	}
	return grant.Plugins != nil && !slices.ContainsFunc(grant.Permissions.Call, lacksLoan)
}

// Approve returns the approvals of some plugins. An extractor's keeps it to the hosts of match.
func Approve(plugins []abi.PluginInfo, match []string) []abi.Approval {
	approvals := []abi.Approval{}
	for _, plugin := range plugins {
		approval := approvalOf(plugin)
		if plugin.Kind == abi.KindExtractor {
			approval.Match = match
		}
		approvals = append(approvals, approval)
	}
	return approvals
}

func approvalOf(plugin abi.PluginInfo) abi.Approval {
	approval := abi.Approval{Name: plugin.Name, Kind: plugin.Kind}
	if plugin.Tool != nil {
		// This form is the same however the JSON has been stored. The engine has checked that it is JSON.
		definition, _ := json.Marshal(plugin.Tool, jsontext.ReorderRawObjects(true),
			jsontext.CanonicalizeRawInts(true), jsontext.CanonicalizeRawFloats(true))
		approval.Definition = fmt.Sprintf("sha256:%x", sha256.Sum256(definition))
	}
	return approval
}

func isSamePlugin(a, b abi.Approval) bool {
	return a.Name == b.Name && a.Kind == b.Kind && a.Definition == b.Definition
}

// NewApprovals returns the approvals that are not among earlier ones, or that cover more pages than those did.
func NewApprovals(approvals, earlier []abi.Approval) []abi.Approval {
	return slices.DeleteFunc(slices.Clone(approvals), func(approval abi.Approval) bool {
		return slices.ContainsFunc(earlier, func(old abi.Approval) bool {
			seesNoMore := len(old.Match) == 0 || len(approval.Match) > 0 && len(without(approval.Match, old.Match)) == 0
			return isSamePlugin(old, approval) && seesNoMore
		})
	})
}

// IsApproved reports whether a grant lets its package have a plugin. Agents act on what
// a tool says of itself, so a tool is approved only as someone was shown it.
func IsApproved(grant abi.Grant, plugin abi.PluginInfo) bool {
	switch {
	case plugin.Kind == abi.KindExport:
		// The program asked for it by name.
		return true
	case grant.Plugins == nil:
		return plugin.Kind != abi.KindTool
	}
	wanted := approvalOf(plugin)
	return slices.ContainsFunc(grant.Plugins, func(approval abi.Approval) bool { return isSamePlugin(approval, wanted) })
}

// ExtractorMatch returns the hosts whose pages a package's extractor is given, or nil for all.
// With no match in force, the one that was approved holds, or else the one that the manifest asks for.
func ExtractorMatch(grant abi.Grant, manifest abi.Manifest) []string {
	if len(grant.Match) > 0 {
		return grant.Match
	}
	for _, approval := range grant.Plugins {
		if len(approval.Match) > 0 {
			return approval.Match
		}
	}
	return manifest.Match
}

// Revoke returns a grant without some permissions.
func Revoke(grant abi.Grant, gone abi.Permissions) abi.Grant {
	grant.Permissions = Remove(grant.Permissions, gone)
	grant.Callees = maps.Clone(grant.Callees)
	grant.Loans = maps.Clone(grant.Loans)
	for _, entry := range gone.Call {
		delete(grant.Callees, entry)
		delete(grant.Loans, entry)
	}
	return grant
}

// Drop is [Revoke] for a grant's permissions and its match.
func Drop(grant, gone abi.Grant) abi.Grant {
	grant = Revoke(grant, gone.Permissions)
	grant.Match = without(grant.Match, gone.Match)
	return grant
}

// RevokeAll returns what is left of a grant once all of it is taken away. That is its
// settings, and what narrows the package, since taking a grant away must never widen anything.
func RevokeAll(grant abi.Grant) abi.Grant {
	approvals := slices.Clone(grant.Plugins)
	for i, approval := range approvals {
		if approval.Kind == abi.KindExtractor && len(grant.Match) > 0 {
			approvals[i].Match = grant.Match
		}
	}
	if approvals == nil {
		return abi.Grant{Match: grant.Match, Settings: grant.Settings}
	}
	return abi.Grant{Plugins: approvals, Settings: grant.Settings}
}
