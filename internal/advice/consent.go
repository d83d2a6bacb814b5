package advice

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/policy"
)

// A Line is one thing that a grant lets a package do. Its text holds what the package's author wrote.
type Line struct {
	Text string `json:"text"`
	// Risk says why to think twice, if there is a reason.
	Risk string `json:"risk,omitempty"`
	// Details are what a tool tells agents of itself, in full.
	Details []string `json:"details,omitempty"`
}

// A Holder is a package as consent sees it.
type Holder struct {
	Name string
	// Grant is all that it would hold.
	Grant abi.Grant
	// Plugins are all that there would be, its own included.
	Plugins []abi.PluginInfo
}

const (
	riskAnyone    = "it can send what it sees to anyone"
	riskResults   = "it could pass on what the program's functions return"
	riskPassOn    = "it could pass on what it reads from your private network"
	riskLookAlike = "that name has letters that can pass for others"
)

// Consent says in plain words what part of a holder's grant lets it do, a line for each thing.
func Consent(part abi.Grant, holder Holder) []Line {
	c := consent{holder: holder, exposure: policy.ExposureOf(holder.Grant, holder.Plugins)}
	p := part.Permissions
	for _, approval := range part.Plugins {
		c.plugin(approval)
	}
	for _, rule := range p.Net {
		c.net(rule)
	}
	for _, rule := range p.LAN {
		c.lan(rule)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Secrets)) {
		for _, place := range p.Secrets[name].Places() {
			c.secret(name, place)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Credentials)) {
		c.credential(name, p.Credentials[name])
	}
	for _, name := range p.Env {
		risk := when(policy.LooksLikeKey(name), "that looks like a key, which it would not see as a secret")
		c.add(risk, "read the value of your variable %s", name)
	}
	for _, name := range slices.Sorted(maps.Keys(part.Settings)) {
		c.setting(name, part.Settings[name])
	}
	for _, entry := range p.Call {
		c.call(entry)
	}
	for _, name := range p.Functions {
		risk := when(c.exposure.SendsPublic, "it also reaches outside, so it could pass on what that returns")
		c.add(risk, "call the function %s of the program that runs it, with whatever it has seen", name)
	}
	if p.Storage != nil {
		c.add("", "keep up to %d MiB of what it sees, from one call to the next", p.Storage.MaxMiB)
	}
	for _, host := range part.Match {
		risk := when(policy.IsBroad(host), "that is every page")
		c.add(risk, "be given the pages and URLs of %s, and no others by default", policy.AsDialled(host))
	}
	c.limits(part.Limits)
	if policy.IsEmpty(holder.Grant.Permissions) {
		c.add("", "compute, and nothing else: no files, network or variables")
	}
	return c.lines
}

// consent gathers the lines of one text.
type consent struct {
	holder   Holder
	exposure policy.Exposure
	lines    []Line
}

func (c *consent) add(risk, format string, args ...any) {
	c.lines = append(c.lines, Line{Text: fmt.Sprintf(format, args...), Risk: risk})
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func joinRisks(risks ...string) string {
	return strings.Join(slices.DeleteFunc(risks, func(risk string) bool { return risk == "" }), "; ")
}

// plugin says what a plugin is shown.
func (c *consent) plugin(approval abi.Approval) {
	spec := kind.Of(approval.Kind)
	isInUse := slices.ContainsFunc(c.holder.Plugins, func(plugin abi.PluginInfo) bool {
		return plugin.Package == c.holder.Name && plugin.Kind == approval.Kind && plugin.Configured
	})
	switch {
	case approval.Kind == abi.KindTool:
		c.tool(approval)
	case spec.IsJob && isInUse:
		c.add("", "be given %s, since %s is the configured %s plugin", spec.Shown, approval.Name, approval.Kind)
	case spec.IsJob:
		c.add("", "be given %s, when you use its %s plugin %s", spec.Shown, approval.Kind, approval.Name)
	case len(approval.Match) > 0:
		hosts := strings.Join(asDialled(approval.Match), ", ")
		c.add("", "be given the pages of %s and change what you see of them, as the %s %s", hosts, approval.Kind, approval.Name)
	default:
		c.add("", "be given %s, as the %s %s", spec.Shown, approval.Kind, approval.Name)
	}
}

// tool shows all that an agent would read of a tool.
func (c *consent) tool(approval abi.Approval) {
	line := Line{Text: fmt.Sprintf("be given %s, as the tool %s", kind.Of(abi.KindTool).Shown, approval.Name)}
	for _, plugin := range c.holder.Plugins {
		if plugin.Tool != nil && policy.IsApproved(abi.Grant{Plugins: []abi.Approval{approval}}, plugin) {
			line.Details = toolDetails(plugin.Tool)
		}
	}
	c.lines = append(c.lines, line)
}

func toolDetails(tool *abi.Tool) []string {
	details := []string{"description: " + strings.Join(strings.Fields(tool.Description), " "), "input: " + string(tool.InputSchema)}
	if tool.OutputSchema != nil {
		details = append(details, "output: "+string(tool.OutputSchema))
	}
	if tool.Annotations != nil {
		details = append(details, "its own claims: "+string(tool.Annotations))
	}
	return details
}

func (c *consent) net(rule string) {
	if policy.IsBroad(rule) {
		c.add(riskAnyone, "send requests to any public host (%s)", policy.AsDialled(rule))
		return
	}
	risk := joinRisks(
		when(policy.MayBeLookAlike(rule), riskLookAlike),
		when(c.exposure.ReadsPrivate, riskPassOn),
		when(len(c.holder.Grant.Permissions.Functions) > 0, riskResults),
	)
	c.add(risk, "send requests to %s", policy.AsDialled(rule))
}

func (c *consent) lan(rule string) {
	risk := when(c.exposure.SendsPublic, "it also reaches outside, so it could pass on what it reads there")
	if policy.LooksPublic(rule) {
		risk = "that host may be on the internet, and its owner can point it at your private network"
	}
	risk = joinRisks(when(policy.MayBeLookAlike(rule), riskLookAlike), risk)
	c.add(risk, "send requests to %s, even on this machine or your private network", policy.AsDialled(rule))
}

func (c *consent) secret(name string, secret abi.Secret) {
	other := policy.OtherHostOf(name, secret, c.holder.Name, c.holder.Plugins)
	risk := joinRisks(
		when(other != "", "that key is for "+other+", and this host would get it"),
		when(policy.MayBeLookAlike(secret.Host), riskLookAlike),
	)
	c.add(risk, "send requests to %s, with your secret %s in %s; it never sees the value",
		policy.AsDialled(secret.Host), name, placeOf(secret))
}

func (c *consent) setting(name, value string) {
	words := strings.Split(name, "_")
	isKey := slices.Contains([]string{"TOKEN", "SECRET", "PASSWORD"}, words[len(words)-1]) || strings.HasSuffix(name, "API_KEY")
	switch {
	case value == "":
	case isKey:
		c.add("that looks like a key, and a setting is neither hidden from it nor stored as a secret", "read its setting %s", name)
	default:
		c.add("", "read its setting %s, which is %s", name, value)
	}
}

// call says what a call grant reaches, down the whole chain.
func (c *consent) call(entry string) {
	call := c.exposure.Calls[entry]
	loan := call.Loan
	text := "call " + entry + " (not installed now)"
	if call.IsInstalled {
		text = "call " + call.Callee.Name + when(entry != call.Callee.Name, " (granted as "+entry+")")
	}
	isBroad := slices.ContainsFunc(loan.Net, policy.IsBroad)
	hosts := strings.Join(asDialled(slices.Concat(loan.Net, loan.LAN)), ", ")
	switch {
	case isBroad:
		hosts = "any public host (" + hosts + ")"
	case hosts == "":
		hosts = "no host"
	}
	text += " with that plugin's own permissions, which reach " + hosts
	text += when(len(loan.Variables) > 0, " and use your "+strings.Join(loan.Variables, ", "))
	text += when(loan.Storage, ", and can read and change what it has stored")
	text += when(call.HasGrown, "; what that plugin has gained since is not lent, until you grant this again")
	c.add(joinRisks(when(isBroad, riskAnyone), when(len(loan.LAN) > 0, "that may be on your private network")), "%s", text)
}

func (c *consent) limits(limits abi.Limits) {
	if limits.MemoryMiB > 0 {
		c.add("", "use %d MiB of memory in a call", limits.MemoryMiB)
	}
	if limits.CPUMs > 0 {
		c.add("", "compute for %v in a call", time.Duration(limits.CPUMs)*time.Millisecond)
	}
	if limits.TimeoutMs > 0 {
		c.timeout(time.Duration(limits.TimeoutMs) * time.Millisecond)
	}
}

// timeout says how long a call may take. An engine gets no longer than a search waits.
func (c *consent) timeout(limit time.Duration) {
	isEngine := func(approval abi.Approval) bool { return approval.Kind == abi.KindEngine }
	if limit <= kind.EngineWait || !slices.ContainsFunc(c.holder.Grant.Plugins, isEngine) {
		c.add("", "take %v for a call", limit)
		return
	}
	c.add("", "take %v in a search, or what SIBYL_SEARCH_TIMEOUT says, and %v when it is run alone", kind.EngineWait, limit)
}
