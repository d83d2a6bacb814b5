package manage

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/grant"
)

// Describe returns consent text for a terminal, a line for each thing, with the risky ones marked.
func Describe(lines []advice.Line) string {
	var text []string
	for _, line := range lines {
		if line.Risk == "" {
			text = append(text, term.Line("  - "+line.Text))
		} else {
			text = append(text, term.Line("  ! "+line.Text+"  [RISKY: "+line.Risk+"]"))
		}
		for _, detail := range line.Details {
			text = append(text, term.Line("      "+detail))
		}
	}
	return strings.Join(text, "\n")
}

// Declares lists a package's plugins on one line.
func Declares(plugins []abi.PluginInfo) string {
	var parts []string
	for _, plugin := range plugins {
		parts = append(parts, fmt.Sprintf("%s (%s)", plugin.Name, plugin.Kind))
	}
	return term.Line(cmp.Or(strings.Join(parts, ", "), "none"))
}

// warnOfPlugins tells of the package's plugins that will not be used once a proposal is granted.
func (m *Manager) warnOfPlugins(proposal grant.Proposal) {
	name := proposal.Holder.Name
	if len(proposal.Unapproved) > 0 {
		m.Console.Warn(fmt.Sprintf("with this grant, %s also declares %s, which will be skipped until you approve that with:\n%s",
			name, Declares(proposal.Unapproved), advice.CommandLine.GrantCommand(name, abi.Permissions{})))
	}
	for _, approval := range proposal.NewPlugins {
		for _, other := range proposal.Holder.Plugins {
			if other.Name == approval.Name && other.Kind == approval.Kind && other.Package != name {
				m.Console.Warn(fmt.Sprintf("%s has a plugin %q too, and only the first of the two will be used",
					cmp.Or(other.Package, "grotto"), other.Name))
			}
		}
	}
}
