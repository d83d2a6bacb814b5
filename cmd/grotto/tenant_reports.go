package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/operator"
)

func tenantAuditCommand(a *app) *cobra.Command {
	var query operator.AuditQuery
	read := func(ctx context.Context, o *operator.Operator, _ []string) error {
		page, err := o.Audit(ctx, query)
		if err != nil {
			return err
		}
		if a.json {
			return a.console.JSON(page)
		}
		header := []string{"TIME", "TENANT", "EVENT", "DECISION", "BY", "WHAT"}
		err = printList(a, "records", page.Records, header, func(r abi.Record) []string {
			return []string{
				formatTime(r.Time), cmp.Or(r.Tenant, "-"), cmp.Or(r.Action, string(r.Event)), r.Decision,
				cmp.Or(r.Actor, r.Plugin), cmp.Or(r.Reason, r.Origin+r.Path, r.Secret, r.Package, r.Target, r.Detail),
			}
		})
		if page.HasMore {
			a.console.Notef("There are more: read on with --after %s", page.Next)
		}
		return err
	}
	command := a.operatorCommand("audit", "Print a page of the tenants' audit records, oldest first", 0, read)
	flags := command.Flags()
	flags.StringVar(&query.Tenant, "tenant", "", "only this tenant's, by `name`")
	flags.StringVar(&query.Plugin, "plugin", "", "only those of a tenant's plugin or package, by `name`")
	flags.BoolVar(&query.Denied, "denied", false, "only what was denied")
	flags.BoolVar(&query.Changes, "changes", false, "only changes of what is stored")
	flags.StringVar(&query.Order, "order", "oldest", "which come `first`: oldest or newest")
	flags.StringVar(&query.After, "after", "", "the `cursor` that came with the page before")
	flags.IntVar(&query.Limit, "limit", operator.DefaultPage, "the most records, up to 1000")
	a.jsonFlag(command)
	return command
}

func tenantUsageCommand(a *app) *cobra.Command {
	var query operator.UsageQuery
	read := func(ctx context.Context, o *operator.Operator, _ []string) error {
		usage, err := allPages(func(paging operator.Paging) ([]operator.HourlyUsage, string, error) {
			query.Paging = paging
			page, err := o.Usage(ctx, query)
			return page.Usage, page.Next, err
		})
		if err != nil {
			return err
		}
		header := []string{"HOUR", "TENANT", "PLUGIN", "CALLS", "ERRORS", "DENIALS", "CPU", "BYTES-IN", "BYTES-OUT"}
		return printList(a, "usage", usage, header, func(u operator.HourlyUsage) []string {
			return []string{
				formatTime(u.Hour), cmp.Or(u.Tenant, "-"), cmp.Or(u.Plugin, "-"),
				fmt.Sprint(u.Calls), fmt.Sprint(u.Errors), fmt.Sprint(u.Denials),
				formatMilliseconds(u.CPUMs), fmt.Sprint(u.BytesIn), fmt.Sprint(u.BytesOut),
			}
		})
	}
	command := a.operatorCommand("usage", "Print the tenants' usage, by the hour", 0, read)
	flags := command.Flags()
	flags.StringVar(&query.From, "from", "", "the first hour, as a `date` or an RFC 3339 time")
	flags.StringVar(&query.To, "to", "", "the `date` or time before which the hours start")
	flags.StringVar(&query.Tenant, "tenant", "", "only this tenant's, by `name`")
	flags.StringVar(&query.By, "by", "tenant", "`what` has a row in each hour: tenant, plugin, or just the hour")
	a.jsonFlag(command)
	return command
}
