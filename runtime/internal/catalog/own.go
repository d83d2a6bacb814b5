package catalog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/policy"
)

// CheckOwn fails if one of a program's own plugins is malformed, or needs what can never be granted.
func CheckOwn(plugins []abi.Builtin, variable func(name string) string) error {
	for i, plugin := range plugins {
		var err error
		switch {
		case !isPluginName(plugin.Name) || plugin.Run == nil:
			err = errors.New("it needs a Name and a Run")
		case !slices.Contains(kind.All(), plugin.Kind) || plugin.Kind == abi.KindExport:
			err = fmt.Errorf("%q is not a Kind that it can have", plugin.Kind)
		case slices.ContainsFunc(plugins[:i], isSameAs(plugin)):
			err = errors.New("another has the same Name and Kind")
		case plugin.Kind == abi.KindTool:
			err = CheckTool(plugin.Name, plugin.Tool)
		}
		if err == nil && plugin.Needs != nil {
			err = policy.Check(plugin.Needs(variable))
		}
		if err != nil {
			return abi.Errorf(abi.CodeInvalidInput, "the Go plugin %q: %w", plugin.Name, err)
		}
	}
	return nil
}

func isSameAs(plugin abi.Builtin) func(abi.Builtin) bool {
	return func(other abi.Builtin) bool { return other.Name == plugin.Name && other.Kind == plugin.Kind }
}

// addGoPlugins registers the built-ins that the program has not replaced, and then the program's own.
func (c *Catalog) addGoPlugins(r *Registry) {
	var builtins []abi.Builtin
	if c.options.Builtins != nil {
		builtins = c.options.Builtins()
	}
	for _, builtin := range builtins {
		if slices.ContainsFunc(c.options.Own, isSameAs(builtin)) {
			continue
		}
		var granted abi.Permissions
		if builtin.Needs != nil {
			granted = policy.BuiltinPermissions(builtin.Kind, builtin.Needs(c.options.Guard.Variable))
		}
		r.add(goPlugin(builtin, granted))
	}
	for _, own := range c.options.Own {
		var granted abi.Permissions
		if own.Needs != nil {
			granted = own.Needs(c.options.Guard.Variable)
		}
		r.add(goPlugin(own, granted))
	}
}

func goPlugin(builtin abi.Builtin, granted abi.Permissions) *Plugin {
	info := abi.PluginInfo{
		Name:        builtin.Name,
		Kind:        builtin.Kind,
		Permissions: granted,
		Grant:       abi.Grant{Permissions: granted},
		IsBuiltin:   true,
		Tool:        builtin.Tool,
	}
	return &Plugin{Principal: &policy.Principal{PluginInfo: info}, Builtin: &builtin}
}
