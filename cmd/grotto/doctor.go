package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/local/manage"
)

func doctorCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the folders, the cache, the config and each package",
		Args:  cobra.NoArgs,
	}
	command.RunE = func(*cobra.Command, []string) error {
		if err := a.open(command.Context()); err != nil {
			return a.printFindings([]manage.Finding{manage.Failure("settings", err)})
		}
		return a.printFindings(a.manager().Examine(command.Context()))
	}
	a.jsonFlag(command)
	return command
}

// printFindings fails if any of them is an error.
func (a *app) printFindings(findings []manage.Finding) (err error) {
	isHealthy := true
	var lines []string
	for _, finding := range findings {
		isHealthy = isHealthy && finding.Status != manage.StatusError
		label := fmt.Sprintf("%-8s %s", finding.Status, finding.Subject)
		lines = append(lines, term.Labelled(label, strings.TrimSpace(finding.Message+"\n"+finding.Hint)))
	}
	if a.json {
		err = a.console.JSON(map[string]any{"ok": isHealthy, "checks": findings})
	} else {
		err = a.console.Result(strings.Join(lines, "\n"))
	}
	if err == nil && !isHealthy {
		return errReported
	}
	return err
}
