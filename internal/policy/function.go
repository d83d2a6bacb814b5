package policy

import (
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
)

// CheckFunction fails for a name that neither a host's function nor a package's export can have.
func CheckFunction(name string) error {
	const maxNameBytes, allowed = 64, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_$"
	if name == "" || len(name) > maxNameBytes || strings.Trim(name, allowed) != "" {
		return invalid("%.80q is not a function's name", name).WithHint("a name has only ASCII letters, digits, _ and $")
	}
	return nil
}

func checkFunctionPattern(pattern string) error {
	if pattern == "*" {
		return nil
	}
	return CheckFunction(strings.TrimSuffix(pattern, "*"))
}

func (c Ceiling) allowsFunction(name string) bool {
	return c.allHold(func(allow abi.Allow) bool { return lists(allow.Functions, name) })
}

// CallFunction decides whether the plugin may call one of the host's functions.
//
// Nobody knows where a function sends what it is given, or whose data it returns. So no call
// grant lends one: every package in the chain must have it. And it counts as a public host.
func (c *Chain) CallFunction(held Holdings, name string) Decision {
	switch {
	case kind.Of(c.Plugin.Kind).IsIsolated:
		return deny(Isolated)
	case !c.model.ceiling.allowsFunction(name):
		return deny(ForbiddenByPolicy)
	}
	for link := c; link != nil; link = link.Caller {
		if link.Plugin.IsBuiltin || slices.Contains(link.Plugin.Grant.Permissions.Functions, name) {
			continue
		}
		refusal := deny(NotGrantedToCaller)
		if link == c {
			refusal = deny(NotGranted)
		}
		if link == c.outermost {
			refusal.Lacks.Functions = []string{name}
		}
		return refusal
	}
	if page, holds := c.holdsUnlistedPage(held); holds {
		return deny(PrivatePage).lacking(abi.Permissions{LAN: []string{page.Origin()}})
	}
	return Decision{Authority: ByGrant}
}
