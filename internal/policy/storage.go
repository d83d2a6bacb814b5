package policy

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
)

// A write to storage is sending, since a later call can send what it reads there. So a write of what
// may be private seals the package's store with all that the writer could reach, and a sealed store
// opens only to a call that reaches no more. The seal is on the whole store, because deleting a key, or
// using up the quota, carries data as well as a value does.

const (
	maxStorageMiB = 1024
	// suggestedStorageMiB is what a hint offers to a package that has no storage.
	suggestedStorageMiB = 10
)

func mebibytesOf(storage *abi.Storage) int {
	if storage == nil {
		return 0
	}
	return storage.MaxMiB
}

func checkStorage(storage *abi.Storage, leastMiB int) error {
	if storage != nil && (storage.MaxMiB < leastMiB || storage.MaxMiB > maxStorageMiB) {
		return invalid("storage: maxMiB must be from %d to %d, not %d", leastMiB, maxStorageMiB, storage.MaxMiB)
	}
	return nil
}

func largerStorage(a, b *abi.Storage) *abi.Storage {
	if mebibytesOf(b) > mebibytesOf(a) {
		return b
	}
	return a
}

// storageBeyond returns storage that is more than what is held, or else nil.
func storageBeyond(wanted, held *abi.Storage) *abi.Storage {
	if mebibytesOf(wanted) > mebibytesOf(held) {
		return wanted
	}
	return nil
}

// storageCeiling returns the most storage that a package may use.
func (c Ceiling) storageCeiling() *abi.Storage {
	most := maxStorageMiB
	for _, b := range c {
		if b.allow.Storage != nil {
			most = min(most, b.allow.Storage.MaxMiB)
		}
	}
	return &abi.Storage{MaxMiB: most}
}

// An outreach is every place to which a grant can send, by any route. A seal is its JSON.
type outreach struct {
	Net       []string `json:"net,omitempty"`
	LAN       []string `json:"lan,omitempty"`
	Functions []string `json:"functions,omitempty"`
	// Anywhere is set by a call grant with no recorded loan.
	Anywhere bool `json:"anywhere,omitzero"`
}

func outreachOf(grant abi.Grant) outreach {
	p := grant.Permissions
	all := outreach{Net: union(p.Net, slices.Concat(secretHosts(p), credentialHosts(p))), LAN: p.LAN, Functions: p.Functions}
	for _, entry := range p.Call {
		loan, isRecorded := grant.Loans[entry]
		all.Net, all.LAN = union(all.Net, loan.Net), union(all.LAN, loan.LAN)
		all.Anywhere = all.Anywhere || !isRecorded
	}
	return all
}

func (o outreach) covers(other outreach) bool {
	network := NetworkOf(abi.Permissions{Net: o.Net, LAN: o.LAN})
	coversHosts := o.Anywhere || !other.Anywhere && IsEmpty(network.lacks(abi.Permissions{Net: other.Net, LAN: other.LAN}))
	return coversHosts && len(without(other.Functions, o.Functions)) == 0
}

// ReachesFurther reports whether a grant can send to some place that an earlier one could not.
func ReachesFurther(grant, earlier abi.Grant) bool {
	return !outreachOf(earlier).covers(outreachOf(grant))
}

// seal returns the one that the plugin puts on a store.
func (p *Principal) seal() string {
	p.makeSeal.Do(func() {
		text, _ := json.Marshal(outreachOf(p.Grant)) // It holds only rules that have been checked.
		p.sealText = string(text)
	})
	return p.sealText
}

// mayKnowPrivate reports whether the plugin could have been shown something that is not for every host:
// a private page, a variable's value, or what a function or another package's store holds.
func (p *Principal) mayKnowPrivate() bool {
	grant := p.Grant
	// A plugin with a rule for the internet is given a private page only if it has a lan rule too.
	isShownAnyPage := kind.Of(p.Kind).ReadsPages() && !p.anyRoute(Network.hasPublicRule)
	borrowsPrivate := slices.ContainsFunc(grant.Permissions.Call, func(entry string) bool {
		loan, isRecorded := grant.Loans[entry]
		return !isRecorded || loan.Storage || len(loan.LAN)+len(loan.Variables) > 0
	})
	hasPrivate := len(grant.Permissions.LAN)+len(grant.Permissions.Env)+len(grant.Permissions.Functions) > 0
	return isShownAnyPage || borrowsPrivate || hasPrivate
}

func (b loanBound) lendsStorage() bool {
	return slices.ContainsFunc(b.entries, func(entry string) bool {
		loan, isRecorded := b.holder.Grant.Loans[entry]
		return !isRecorded || loan.Storage
	})
}

// UseStorage decides whether the plugin may use its package's storage at all.
func (c *Chain) UseStorage() Decision {
	switch {
	case kind.Of(c.Plugin.Kind).IsIsolated:
		return deny(IsolatedFromStorage)
	case c.model.ceiling.storageCeiling().MaxMiB == 0:
		return deny(ForbiddenByPolicy)
	case c.Plugin.Grant.Permissions.Storage == nil && c.IsCalledByPackage():
		return deny(NotGranted)
	case c.Plugin.Grant.Permissions.Storage == nil:
		suggested := min(suggestedStorageMiB, c.model.ceiling.storageCeiling().MaxMiB)
		return deny(NotGranted).lacking(abi.Permissions{Storage: &abi.Storage{MaxMiB: suggested}})
	case !c.isOnOwnGrant():
		return deny(StorageNeedsCall).lacking(c.MissingCall())
	case slices.ContainsFunc(c.loans, func(b loanBound) bool { return !b.lendsStorage() }):
		return deny(NotLent).lacking(c.MissingCall())
	}
	return Decision{Authority: ByGrant}
}

// StorageBytes returns the quota of the plugin's package.
func (c *Chain) StorageBytes() int64 {
	return int64(min(mebibytesOf(c.Plugin.Grant.Permissions.Storage), c.model.ceiling.storageCeiling().MaxMiB)) << 20
}

// OpenStorage decides whether the plugin may read a store that has a seal. If the user called it, a store that
// is closed is no refusal: it reads as empty, and the next write clears it. No caller can clear its callee's store so.
func (c *Chain) OpenStorage(seal string) (decision Decision, isOpen bool) {
	outermost := c.Outermost()
	isOpen = seal == "" || seal == outermost.seal()
	if !isOpen {
		var sealed outreach
		isOpen = json.Unmarshal([]byte(seal), &sealed) == nil && sealed.covers(outreachOf(outermost.Grant))
	}
	if !isOpen && c.IsCalledByPackage() {
		return deny(StorageSealed), false
	}
	return Decision{Authority: ByGrant}, isOpen
}

// WriteStorage decides whether the plugin may change its store now. It returns the seal that the
// store must then have, or "" if that may stay as it is.
func (c *Chain) WriteStorage(held Holdings) (decision Decision, seal string) {
	outermost := c.Outermost()
	// This call may send nothing to the internet, but a later one with the same grant could.
	couldSendLater := outermost.anyRoute(Network.mayReachPublic) || len(outermost.Grant.Permissions.Functions) > 0
	if page, holds := c.holdsUnlistedPage(held); holds && couldSendLater {
		return deny(PrivatePage).lacking(abi.Permissions{LAN: []string{page.Origin()}}), ""
	}
	// The caller's seal would shut the callee out of its own store.
	if c.IsCalledByPackage() && ReachesFurther(c.Plugin.Grant, outermost.Grant) {
		return deny(StorageReachesFurther).lacking(c.MissingCall()), ""
	}
	// What a callee stores may be its caller's, which is only for the hosts that the caller's consent named.
	if c.IsCalledByPackage() || len(held.PrivatePages) > 0 || outermost.mayKnowPrivate() {
		seal = outermost.seal()
	}
	return Decision{Authority: ByGrant}, seal
}
