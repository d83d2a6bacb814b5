package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/local/manage"
)

func doctorCommand(a *app) *cobra.Command {
	command := &cobra.Command{Use: "doctor", Short: "Check the folders, the cache, the config and each package", Args: cobra.NoArgs}
	command.RunE = func(*cobra.Command, []string) error {
		var findings []manage.Finding
		if err := a.open(command.Context()); err != nil {
			findings = append(findings, manage.Failure("settings", err))
		} else {
			findings = a.manager().Examine(command.Context())
		}
		healthy, lines := true, []string{}
		for _, finding := range findings {
			healthy = healthy && finding.Status != manage.StatusError
			lines = append(lines, term.Labelled(fmt.Sprintf("%-8s %s", finding.Status, finding.Subject), strings.TrimSpace(finding.Message+"\n"+finding.Hint)))
		}
		var err error
		if a.json {
			err = a.console.JSON(map[string]any{"ok": healthy, "checks": findings})
		} else {
			err = a.console.Result(strings.Join(lines, "\n"))
		}
		if err == nil && !healthy {
			return errReported
		}
		return err
	}
	a.jsonFlag(command)
	return command
}
