package main

import (
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// release is the version of a build that Go has none for.
const release = "0.1.0"

func version() string {
	info, hasInfo := debug.ReadBuildInfo()
	if !hasInfo {
		return release
	}
	number, isTagged := strings.CutPrefix(info.Main.Version, "v")
	if !isTagged || strings.HasPrefix(number, "0.0.0") {
		return release
	}
	return number
}

func versionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.console.Result("grotto " + command.Root().Version)
		},
	}
}
