package grant

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime"
)

// lookupTime bounds the lookups of the hosts in one change of settings.
const lookupTime = 2 * time.Second

// A Change gives values to a package's settings.
type Change struct {
	// Options are those of the user's engine. Only their resolver and their policies are used.
	Options  runtime.Options
	Package  string
	Manifest abi.Manifest
	// Held is the grant that the package has now, with its settings.
	Held abi.Grant
	// Values are as the user typed them. A blank one unsets its setting.
	Values map[string]string
}

// Configure returns all that a manifest asks for once a change is made, with every setting that it then has.
// It fails for a value that is mistyped, and for a required setting that would have none.
func Configure(ctx context.Context, change Change) (abi.Grant, error) {
	held := change.Held
	held.Permissions.LAN = slices.Concat(held.Permissions.LAN, change.privateOrigins(ctx))
	return policy.Configure(change.Package, change.Manifest, held, change.Values)
}

// privateOrigins returns those of the new URLs whose names look public and have a private address, as a
// company's own often do. The user typed each name, so looking it up carries nothing out for the package.
func (c Change) privateOrigins(ctx context.Context) (origins []string) {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	resolve := c.Options.Resolve
	if resolve == nil {
		resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	ceiling := policy.CeilingOf(c.Options.Policies)
	isPrivate := func(address netip.Addr) bool { return policy.Classify(address) == policy.Private }
	for name, url := range c.Values {
		target, err := policy.ParseTarget("GET", url, "")
		isURL := err == nil && c.Manifest.Settings[name].Type == abi.SettingURL
		if !isURL || policy.GuessReach(target.Host) != policy.Public || ceiling.Reach(target) != policy.Private {
			continue
		}
		addresses, _ := resolve(ctx, target.Host) // A name that is not found is taken to be public.
		if slices.ContainsFunc(addresses, isPrivate) {
			origins = append(origins, target.Origin())
		}
	}
	return origins
}

// ParseSettings reads words of the form NAME=VALUE.
func ParseSettings(words []string) (map[string]string, error) {
	values := map[string]string{}
	for _, word := range words {
		name, value, hasValue := strings.Cut(word, "=")
		if !hasValue {
			return nil, abi.Errorf(abi.CodeInvalidInput, "%.80q is not a setting", word).WithHint("write NAME=VALUE")
		}
		if earlier, isRepeated := values[name]; isRepeated && earlier != value {
			return nil, abi.Errorf(abi.CodeInvalidInput, "the setting %.80q is given two values", name).WithHint("keep one of the two")
		}
		values[name] = value
	}
	return values, nil
}

// CarryOver splits what a package would hold, once its manifest or its settings have changed, into what
// is kept of its grant and what is gained. What was asked for before goes if it is not asked for now.
// What the user added, or revoked, stays so. The new settings are among what is kept.
func CarryOver(held, askedBefore, askedNow abi.Grant) (kept, gained abi.Grant) {
	kept = policy.Drop(held, policy.Beyond(askedBefore, askedNow))
	kept.Settings = askedNow.Settings
	notHeld := policy.Beyond(askedNow, held)
	// A rule that is narrowed was dropped whole, and comes back in its new form.
	narrowed := policy.Beyond(policy.Beyond(askedNow, kept), notHeld)
	return policy.MergeGrants(kept, narrowed), policy.Beyond(notHeld, askedBefore)
}
