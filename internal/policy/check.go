package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/jsonfile"
	"github.com/grotto-run/grotto/internal/base/spell"
)

// ManifestFile is the name of a package's manifest.
const ManifestFile = "grotto.json"

// ConfiguredPrefix and then a kind names whichever plugin is in use for it.
const ConfiguredPrefix = "configured:"

const (
	// maxEntries bounds each list of a grant, which someone must be able to read.
	maxEntries   = 200
	maxMemoryMiB = 2048
	maxMs        = 24 * 60 * 60 * 1000
)

// Jobs returns the kinds for which one plugin is configured.
func Jobs() []string {
	return []string{string(abi.KindSearch), string(abi.KindFetch), string(abi.KindParse), string(abi.KindAsk)}
}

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
	return firstOf(checkRules("net", p.Net, false), checkRules("lan", p.LAN, true),
		checkEach("env", p.Env, CheckVariable), checkEach("call", p.Call, checkCallee),
		checkEach("secrets", slices.Sorted(maps.Keys(p.Secrets)), func(name string) error {
			if slices.Contains(p.Env, name) {
				return invalid("%s is under env too, which would reveal it", name).WithHint("keep it under one of the two")
			}
			return firstOf(CheckVariable(name), within(name, checkSecret(p.Secrets[name])))
		}))
}

// CheckVariable fails for a name that cannot be granted.
func CheckVariable(name string) error {
	if name == "" || len(name) > 128 || strings.Trim(strings.ToUpper(name), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return invalid("%.80q is not a variable's name", name).WithHint("a name has letters, digits and _, and no value: set that in the environment or the config")
	}
	if strings.HasPrefix(strings.ToUpper(name), "GROTTO_") {
		return invalid("%s is grotto's own, and can never be granted", name)
	}
	return nil
}

// LooksLikeKey reports whether a variable's name is that of a credential.
func LooksLikeKey(name string) bool {
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "USER", "LOGIN", "EMAIL"}, func(word string) bool {
		return strings.Contains(name, word)
	})
}

func checkCallee(name string) error {
	if kind, ok := strings.CutPrefix(name, ConfiguredPrefix); ok && !slices.Contains(Jobs(), kind) {
		return invalid("%.80q is not a type of plugin", kind).WithHint("%s", spell.Hint(kind, Jobs()))
	} else if strings.TrimSpace(name) == "" {
		return invalid("a plugin's name is blank")
	}
	return nil
}

func checkSecret(secret abi.Secret) error {
	_, err := ParseRule(secret.Host, true)
	switch {
	case err != nil || strings.ContainsAny(secret.Host, "/* "):
		return invalid("%.200q is not a host", secret.Host).WithHint("give one host, such as api.example.com or wiki.corp:8090, with no scheme or path")
	case secret.Header != "" && secret.Query != "":
		return invalid("it names both a header and a query parameter").WithHint("keep one of the two")
	case secret.Header != "" && (!httpguts.ValidHeaderFieldName(secret.Header) || IsReservedHeader(secret.Header)):
		return invalid("%.80q is not a header that a plugin may send", secret.Header)
	}
	return nil
}

// IsReservedHeader reports whether a request header is the host's alone to set.
func IsReservedHeader(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "proxy-") ||
		slices.Contains([]string{"host", "connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect"}, name)
}

// CheckLimits fails for a limit that is out of range.
func CheckLimits(limits abi.Limits) error {
	inRange := func(name string, value, most int) error {
		if value < 0 || value > most {
			return invalid("limits: %s must be from 1 to %d, not %d", name, most, value)
		}
		return nil
	}
	return firstOf(inRange("memoryMiB", limits.MemoryMiB, maxMemoryMiB), inRange("cpuMs", limits.CPUMs, maxMs), inRange("timeoutMs", limits.TimeoutMs, maxMs))
}

// CheckGrant is [Check] for a whole grant.
func CheckGrant(grant abi.Grant) error {
	return firstOf(Check(grant.Permissions), CheckLimits(grant.Limits), checkEach("match", grant.Match, func(host string) error {
		if _, err := ParseRule(host, false); err != nil || strings.ContainsAny(host, "/ ") {
			return invalid("%.200q is not a host", host).WithHint("give a host, such as docs.example.com or *.example.org, with no scheme or path")
		}
		return nil
	}))
}

// CheckPolicy fails for a policy that is malformed.
func CheckPolicy(policy abi.Policy) error {
	if allow := policy.Allow; allow != nil {
		return firstOf(within("allow", Check(abi.Permissions{Net: allow.Net, LAN: allow.LAN})), CheckLimits(policy.Limits))
	}
	return CheckLimits(policy.Limits)
}

// CheckConfig fails for a config that is malformed.
func CheckConfig(config abi.Config) error {
	for kind, name := range config.Plugins {
		if !slices.Contains(Jobs(), string(kind)) {
			return invalid("plugins: %.80q is not a type of plugin", kind).WithHint("%s", spell.Hint(string(kind), Jobs()))
		} else if strings.TrimSpace(name) == "" {
			return invalid("plugins: the name for %s is blank", kind).WithHint("name a plugin, or remove that key to use the default")
		}
	}
	for _, variable := range config.Variables {
		if variable.Name == "" {
			return invalid("variables: an entry has no name").WithHint(`each is {"name": "…", "value": "…"}`)
		}
	}
	return firstOf(checkRules("lan", config.LAN, true), CheckLimits(config.Limits))
}

// ParseManifest reads a manifest strictly.
func ParseManifest(data []byte) (abi.Manifest, error) {
	var manifest abi.Manifest
	if err := jsonfile.Strict(ManifestFile, data, &manifest); err != nil {
		return abi.Manifest{}, err
	}
	err := CheckGrant(Asked(manifest))
	if input := manifest.AskInput; input != "" && input != "url" && input != "content" {
		err = invalid(`askInput must be "url" or "content", not %.80q`, input)
	}
	if err != nil {
		return abi.Manifest{}, within(ManifestFile, err)
	}
	return manifest, nil
}
