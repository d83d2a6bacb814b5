package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/internal/hosting/server"
)

func mcpCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tools search, fetch, ask, crawl and cache to an agent, over MCP on stdio",
		Args:  cobra.NoArgs,
	}
	command.PreRun = func(*cobra.Command, []string) { a.poolOptions.MemoryMiB = defaultBudgetMiB }
	command.RunE = a.opened(func(ctx context.Context, _ []string) error {
		options := a.serverOptions(a.ownAccount("", defaultConcurrency), defaultConcurrency)
		return server.New(options).ServeMCP(ctx, a.console.Input(ctx), a.console.Out)
	})
	return command
}
