package advice

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

func (r Reader) lines(remedy abi.Remedy) []string {
	if r == Embedder {
		if lines := linesForEmbedder(remedy); lines != nil {
			return lines
		}
	}
	names := strings.Join(remedy.Names, ", ")
	switch remedy.Kind {
	case abi.RemedyGrant:
		return r.grant(remedy)
	case abi.RemedyGrantVariables:
		return r.grantVariables(remedy)
	case abi.RemedySetVariables:
		return r.setVariables(remedy.Names)
	case abi.RemedyGiveSettings:
		return r.giveSettings(remedy)
	case abi.RemedyLogIn:
		return r.logIn(remedy)
	case abi.RemedyMoveSecrets:
		return r.moveSecrets(remedy)
	case abi.RemedyRaiseLimit:
		return []string{r.raiseLimit(names)}
	case abi.RemedyListPlugins:
		if names == string(abi.KindTool) {
			return []string{r.choose("grotto tool list", "GET /v1/tools") + " shows those that there are"}
		}
		return []string{r.choose("grotto plugin list", "GET /v1/plugins") + " shows those that there are"}
	case abi.RemedyChoosePlugin:
		return []string{"choose another with: " + r.choose("grotto plugin use NAME", "PUT /v1/config")}
	case abi.RemedyRestoreFiles:
		update := "restore them with grotto plugin sync, or take its source's latest with grotto plugin update "
		return []string{r.choose(update+Quote(remedy.Package), "upload it again")}
	case abi.RemedyApprovePlugins:
		command := cmp.Or(remedy.Command, r.GrantCommand(remedy.Package, abi.Permissions{}))
		return []string{"to approve " + names + ", " + r.choose("run:", "send:"), "  " + command}
	}
	return remedy.Names
}

// GrantCommand returns what the reader would run or send to add permissions to a package's grant.
func (r Reader) GrantCommand(name string, permissions abi.Permissions) string {
	switch {
	case r == Tenant:
		return fmt.Sprintf(`POST /v1/plugins/%s/grant {"permissions":%s}`, url.PathEscape(name), r.spell(permissions))
	case strings.HasPrefix(name, "-"):
		return "grotto plugin grant " + strings.TrimSpace(Flags(permissions)+" -- "+Quote(name))
	}
	return strings.TrimSpace("grotto plugin grant " + Quote(name) + " " + Flags(permissions))
}

// spell returns permissions in the form in which the reader gives them.
func (r Reader) spell(permissions abi.Permissions) string {
	if r != Tenant && r != Embedder {
		return Flags(permissions)
	}
	text, _ := json.Marshal(permissions, json.Deterministic(true)) // Permissions are plain data.
	return string(text)
}

func (r Reader) grant(remedy abi.Remedy) []string {
	missing := remedy.Permissions
	command := cmp.Or(remedy.Command, r.GrantCommand(remedy.Package, missing))
	lines := []string{"to allow it, " + r.choose("run:", "send:"), "  " + command}
	for _, name := range slices.Sorted(maps.Keys(missing.Secrets)) {
		host := hostsOf(missing.Secrets[name])
		const caution = "RISKY: that sends your %s to %s, a host that the plugin chose. Grant it only if the key is for that host."
		lines = append(lines, fmt.Sprintf(caution, name, host))
	}
	for _, name := range slices.Sorted(maps.Keys(missing.Credentials)) {
		credential := missing.Credentials[name]
		hosts := policy.HostOf(credential.Host)
		if endpoint := policy.TokenURL(credential); endpoint != "" {
			hosts += " and " + policy.RuleOfURL(endpoint)
		}
		const caution = "RISKY: the credential %s uses your %s for %s, which its manifest chose."
		lines = append(lines, fmt.Sprintf(caution, name, strings.Join(policy.KeyNames(credential), ", "), hosts))
	}
	if sendsOAuthKeys(missing) {
		lines = append(lines, "The plugin would see the token that it gets. With an oauth2 credential in its manifest, it would not.")
	}
	if wider := policy.WholeHosts(missing); !slices.Equal(wider.Net, missing.Net) || !slices.Equal(wider.LAN, missing.LAN) {
		lines = append(lines, "or, for any request there, give "+r.spell(wider)+" instead")
	}
	if len(missing.Secrets) > 0 {
		asPlain := abi.Permissions{Env: slices.Sorted(maps.Keys(missing.Secrets))}
		lines = append(lines, r.choose("--secret", `"secrets"`)+" lets it send a value without seeing it; "+
			r.spell(asPlain)+" would reveal the value to it")
	}
	return lines
}

func (r Reader) grantVariables(remedy abi.Remedy) []string {
	first := remedy.Names[0]
	asSecret := r.choose("--secret "+first+"@HOST", `{"secrets":{"`+first+`":{"host":"HOST"}}}`)
	return []string{
		remedy.Package + " read " + strings.Join(remedy.Names, ", ") + ", which it was not granted.",
		"For a key, grant " + asSecret + ", which it can send but not see" + r.choose("; grant --learn finds the host.", "."),
		"For a setting, this will do, but " + r.choose("--env", `"env"`) + " reveals the value to it:",
		"  " + cmp.Or(remedy.Command, r.GrantCommand(remedy.Package, abi.Permissions{Env: remedy.Names})),
	}
}

func (r Reader) giveSettings(remedy abi.Remedy) []string {
	var flags, words, members []string
	for _, name := range remedy.Names {
		flags = append(flags, "--set "+name+"=VALUE")
		words = append(words, name+"=VALUE")
		members = append(members, `"`+name+`":"VALUE"`)
	}
	switch {
	case remedy.Package == "":
		return []string{"give a value for " + strings.Join(remedy.Names, ", ")}
	case r == Tenant:
		const route = `  PUT /v1/plugins/%s/settings {"settings":{%s}}`
		return []string{"to give it, send:", fmt.Sprintf(route, url.PathEscape(remedy.Package), strings.Join(members, ","))}
	}
	return []string{
		"give " + strings.Join(flags, " ") + " to plugin add, plugin update or run; or, once it is installed:",
		"  grotto plugin set " + Quote(remedy.Package) + " " + strings.Join(words, " "),
	}
}

func (r Reader) moveSecrets(remedy abi.Remedy) []string {
	names := strings.Join(remedy.Names, ", ")
	return []string{
		remedy.Package + " puts " + names + " where no secret can go, so granting it as one will not help.",
		"Its author can move it to a header, a query parameter, or a top-level field of a body whose Content-Type is JSON or a form.",
		"As the code stands only this will do, and " + r.choose("--env", `"env"`) + " reveals the value to it:",
		"  " + cmp.Or(remedy.Command, r.GrantCommand(remedy.Package, abi.Permissions{Env: remedy.Names})),
	}
}

func (r Reader) setVariables(names []string) (lines []string) {
	for _, name := range names {
		where := r.choose("in the environment", "with PUT /v1/secrets/"+name)
		lines = append(lines, name+" has no value: set it "+where+`, or under "variables" in the config`)
	}
	return lines
}

func (r Reader) raiseLimit(name string) string {
	flags := map[string]string{"memoryMiB": "--memory", "cpuMs": "--cpu", "timeoutMs": "--timeout"}
	if flag, known := flags[name]; known && r == CommandLine {
		return "raise the limit with " + flag
	}
	return fmt.Sprintf(`raise the limit with %q under "limits" in the config, unless a policy or the server caps it`, name)
}
