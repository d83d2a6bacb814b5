package advice

import (
	"fmt"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// linesForEmbedder words a remedy in terms of the engine's options. It returns nil for one that reads the same for all.
func linesForEmbedder(remedy abi.Remedy) []string {
	names := strings.Join(remedy.Names, ", ")
	say := func(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }
	if remedy.Command != "" {
		return nil
	}
	switch remedy.Kind {
	case abi.RemedyGrant:
		return say("to allow it, add %s to the permissions in the Grant of %s", Embedder.spell(remedy.Permissions), remedy.Package)
	case abi.RemedyGrantVariables:
		return say("%s read %s, which its Grant has under neither Env nor Secrets", remedy.Package, names)
	case abi.RemedySetVariables:
		return say("give a value for %s in Config.Variables, or through LookupEnv", names)
	case abi.RemedyGiveSettings:
		return say("give a value for %s in the settings of GrantFor", names)
	case abi.RemedyRaiseLimit:
		return say("raise %s in the Limits of the call, or of the package's Grant", names)
	case abi.RemedyListPlugins:
		return say("Engine.Plugins lists those that there are")
	case abi.RemedyChoosePlugin:
		return say("name one in the request, or in Config.Plugins")
	case abi.RemedyRestoreFiles:
		return say("restore them, or change the Hash of %s", remedy.Package)
	case abi.RemedyApprovePlugins:
		return say("to approve %s, change Grant.Plugins, or for tools set AllTools", names)
	}
	return nil
}
