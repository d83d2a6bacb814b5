package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/local/home"
)

func auditCommand(a *app) *cobra.Command {
	var query auditlog.Query
	command := &cobra.Command{
		Use:   "audit",
		Short: "Print the log of calls, requests, secrets, denials and changes, oldest first",
		Args:  cobra.NoArgs,
	}
	// It needs only the folder, so that it works when the config or a policy is broken.
	command.RunE = func(*cobra.Command, []string) error {
		h, err := home.Open()
		if err != nil {
			return err
		}
		return auditlog.New(h.Dir, a.console.Warn).Read(func(record abi.Record) error {
			switch {
			case !query.Matches(record):
				return command.Context().Err()
			case a.json:
				return a.console.JSON(record)
			}
			return a.console.Result(auditLine(record))
		})
	}
	command.Flags().StringVar(&query.Plugin, "plugin", "", "only the records of this plugin or package, by `name`, and of its callees")
	command.Flags().BoolVar(&query.Denied, "denied", false, "only what was denied")
	command.Flags().BoolVar(&a.json, "json", false, "print JSON Lines")
	return command
}

func auditLine(r abi.Record) string {
	chain := strings.Join(append(r.Callers, cmp.Or(r.Plugin, r.Package)), " > ")
	details := []string{chain, r.Action, r.Method, r.Origin + r.Path, r.Secret, r.Reason, string(r.Error)}
	if r.Status != 0 {
		details = append(details, fmt.Sprintf("status %d, %d bytes", r.Status, r.BytesIn))
	}
	if r.Event == abi.EventCall {
		details = append(details, fmt.Sprintf("%.1f ms of CPU", r.CPUMs))
	}
	if r.StorageReads > 0 {
		details = append(details, fmt.Sprintf("%d reads of storage", r.StorageReads))
	}
	if r.Event == abi.EventOmitted {
		details = append(details, fmt.Sprintf("%d more records of this call", r.Count))
	}
	if r.Grant != nil {
		details = append(details, advice.Flags(r.Grant.Permissions))
	}
	details = slices.DeleteFunc(details, func(detail string) bool { return detail == "" })
	when := r.Time.Format(time.RFC3339)
	return term.Line(fmt.Sprintf("%s  %-7s  %-7s  %s", when, r.Event, r.Decision, strings.Join(details, "  ")))
}
