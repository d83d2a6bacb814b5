package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/spell"
	"github.com/grotto-run/grotto/internal/kind"
)

// ConfiguredPrefix and then a kind names whichever plugin is in use for it.
const ConfiguredPrefix = "configured:"

const (
	// maxEntries bounds each list of a grant, which someone must be able to read.
	maxEntries   = 200
	maxMemoryMiB = 2048
	maxMs        = 24 * 60 * 60 * 1000
)

func invalid(format string, args ...any) *abi.Error {
	return abi.Errorf(abi.CodeInvalidInput, format, args...)
}

// within puts a place before an error's message.
func within(place string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", place, err)
}

func checkEach(place string, list []string, check func(string) error) error {
	if len(list) > maxEntries {
		return invalid("%s has more than %d entries", place, maxEntries)
	}
	for _, entry := range list {
		if err := check(entry); err != nil {
			return within(place, err)
		}
	}
	return nil
}

func firstOf(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func checkRules(place string, rules []string, lan bool) error {
	return checkEach(place, rules, func(text string) error {
		_, err := ParseRule(text, lan)
		return err
	})
}

// Check fails for permissions that are malformed or can never be granted.
func Check(p abi.Permissions) error {
	checkSecretNamed := func(name string) error {
		if slices.Contains(p.Env, name) {
			return invalid("%s is under env too, which would reveal it", name).WithHint("keep it under one of the two")
		}
		return firstOf(CheckVariable(name), within(name, checkSecret(p.Secrets[name])))
	}
	return firstOf(
		checkRules("net", p.Net, false),
		checkRules("lan", p.LAN, true),
		checkEach("env", p.Env, CheckVariable),
		checkEach("call", p.Call, checkCallee),
		checkStorage(p.Storage, 1),
		checkEach("functions", p.Functions, CheckFunction),
		checkEach("secrets", slices.Sorted(maps.Keys(p.Secrets)), checkSecretNamed),
		checkCredentials(p),
	)
}

// CheckVariable fails for a name that cannot be granted.
func CheckVariable(name string) error {
	const maxNameBytes, allowed = 128, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
	if name == "" || len(name) > maxNameBytes || strings.Trim(name, allowed) != "" {
		return invalid("%.80q is not a variable's name", name).
			WithHint("a name has only letters, digits and _; its value is set apart from the grant")
	}
	if strings.HasPrefix(strings.ToUpper(name), "GROTTO_") {
		return invalid("%s is grotto's own, and can never be granted", name)
	}
	return nil
}

// LooksLikeKey reports whether a variable's name is that of a credential.
func LooksLikeKey(name string) bool {
	words := []string{"KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "USER", "LOGIN", "EMAIL"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

func checkJob(name string) error {
	if !slices.Contains(kind.Jobs(), name) {
		return invalid("%.80q is not a type of plugin", name).WithHint("%s", spell.Hint(name, kind.Jobs()))
	}
	return nil
}

func checkCallee(name string) error {
	if job, byKind := strings.CutPrefix(name, ConfiguredPrefix); byKind {
		return checkJob(job)
	}
	if strings.TrimSpace(name) == "" {
		return invalid("a plugin's name is blank")
	}
	return nil
}

func checkHostPattern(host string) error {
	if _, err := ParseRule(host, false); err != nil || strings.ContainsAny(host, "/ ") {
		return invalid("%.200q is not a host", host).
			WithHint("give a host, such as docs.example.com or *.example.org, with no scheme or path")
	}
	return nil
}

// IsReservedHeader reports whether a request header is the host's alone to set.
func IsReservedHeader(name string) bool {
	name = strings.ToLower(name)
	reserved := []string{"host", "connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect"}
	return strings.HasPrefix(name, "proxy-") || slices.Contains(reserved, name)
}

// CheckLimits fails for a limit that is out of range.
func CheckLimits(limits abi.Limits) error {
	inRange := func(name string, value, most int) error {
		if value < 0 || value > most {
			return invalid("limits: %s must be from 1 to %d, not %d", name, most, value)
		}
		return nil
	}
	return firstOf(
		inRange("memoryMiB", limits.MemoryMiB, maxMemoryMiB),
		inRange("cpuMs", limits.CPUMs, maxMs),
		inRange("timeoutMs", limits.TimeoutMs, maxMs),
	)
}

// CheckGrant is [Check] for a whole grant.
func CheckGrant(grant abi.Grant) error {
	return firstOf(
		Check(grant.Permissions),
		CheckLimits(grant.Limits),
		checkEach("match", grant.Match, checkHostPattern),
		checkGivenSettings(grant),
	)
}

// CheckPolicy fails for a policy that is malformed.
func CheckPolicy(policy abi.Policy) error {
	var allow abi.Allow
	if policy.Allow != nil {
		allow = *policy.Allow
	}
	var deny abi.Deny
	if policy.Deny != nil {
		deny = *policy.Deny
	}
	checkNamePattern := func(pattern string) error {
		if pattern == "*" {
			return nil
		}
		return CheckVariable(strings.TrimSuffix(pattern, "*"))
	}
	checkSecretPattern := func(pattern string) error {
		name, host, hasHost := strings.Cut(pattern, "@")
		if hasHost {
			return firstOf(checkNamePattern(name), checkHostPattern(host))
		}
		return checkNamePattern(name)
	}
	return firstOf(
		within("allow", Check(abi.Permissions{Net: allow.Net, LAN: allow.LAN})),
		within("allow", checkEach("env", allow.Env, checkNamePattern)),
		within("allow", checkEach("secrets", allow.Secrets, checkSecretPattern)),
		within("allow", checkEach("call", allow.Call, checkCallPattern)),
		within("allow", checkEach("functions", allow.Functions, checkFunctionPattern)),
		within("allow", checkStorage(allow.Storage, 0)),
		within("deny", checkEach("hosts", deny.Hosts, checkHostPattern)),
		CheckLimits(policy.Limits),
	)
}

func checkCallPattern(name string) error {
	if strings.HasPrefix(name, ConfiguredPrefix) {
		return invalid("%.80q stands for whichever plugin the user chooses", name).WithHint("name the plugins themselves")
	}
	return checkCallee(name)
}

// CheckConfig fails for a config that is malformed.
func CheckConfig(config abi.Config) error {
	for job, name := range config.Plugins {
		if err := checkJob(string(job)); err != nil {
			return within("plugins", err)
		}
		if strings.TrimSpace(name) == "" {
			return invalid("plugins: the name for %s is blank", job).
				WithHint("name a plugin, or remove that key to use the default")
		}
	}
	for _, variable := range config.Variables {
		if variable.Name == "" {
			return invalid("variables: an entry has no name").WithHint(`each is {"name": "…", "value": "…"}`)
		}
	}
	return firstOf(checkRules("lan", config.LAN, true), CheckLimits(config.Limits), checkSiteHeaders(config.Headers))
}
