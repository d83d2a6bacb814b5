package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/internal/job"
)

// The room for cached pages. One command has no use for any in memory, and a server has this share of its budget.
const (
	pagesOnDiskMiB  = 256
	pagesMemoryPart = 8
)

func cacheCommand(a *app) *cobra.Command {
	var search job.CacheInput
	stats, clearing := job.CacheInput{Stats: true}, job.CacheInput{Clear: true}
	subcommand := func(use, short string, args cobra.PositionalArgs, in *job.CacheInput, flags any) *cobra.Command {
		command := &cobra.Command{Use: use, Short: short, Args: args}
		command.RunE = a.opened(func(ctx context.Context, args []string) error {
			in.Query = joinWords(args)
			out, err := a.jobs().UseCache(ctx, *in)
			if err != nil {
				return err
			}
			if out.Cleared != nil {
				a.manager().RecordClearedCache(ctx, *out.Cleared)
			}
			return a.print(out, out.Text)
		})
		inputFlags(command, flags)
		a.jsonFlag(command)
		return command
	}
	return group("cache", "Search, count or remove the pages that you have read",
		subcommand("search [QUERY…]", "Search the cached pages, or list the latest", cobra.ArbitraryArgs, &search, &search),
		subcommand("stats", "Count the cached pages", cobra.NoArgs, &stats, &stats.CacheFilter),
		subcommand("clear", "Remove the cached pages", cobra.NoArgs, &clearing, &clearing.CacheFilter))
}
