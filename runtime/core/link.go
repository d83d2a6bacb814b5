package core

import (
	"net/http"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/runtime/internal/catalog"
)

// resolveLink returns a link as the permission model sees it, with the grant that its plugin has now.
func (c *call) resolveLink(link Link) (resolved *policy.Link, err error) {
	resolved = new(policy.Link)
	if link.PrivateSite != "" {
		if resolved.PrivateSite, err = policy.ParseTarget(http.MethodGet, link.PrivateSite, ""); err != nil {
			return nil, err
		}
	}
	if link.Plugin == "" {
		return resolved, nil
	}
	registry, err := c.registry(catalog.CheckEntries)
	if err != nil {
		return nil, err
	}
	finder := registry.Plugin(link.Plugin, link.Kind)
	if finder == nil {
		const gone = "the URL is from the %.20s plugin %.200q, which is no longer there"
		return nil, abi.Errorf(abi.CodeNotFound, gone, link.Kind, link.Plugin)
	}
	resolved.Finder = finder.Principal
	return resolved, nil
}
