package advice

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// ParseSecret reads the value of a --secret flag: NAME@HOST[,header=H|,query=P|,body=F].
func ParseSecret(text string) (string, abi.Secret, error) {
	name, rest, _ := strings.Cut(text, "@")
	host, place, hasPlace := strings.Cut(rest, ",")
	if strings.Contains(host, "/") && !strings.Contains(place, "=") {
		// The comma is part of a rule's path.
		host, place, hasPlace = rest, "", false
	}
	kind, value, _ := strings.Cut(place, "=")
	secret := abi.Secret{Host: host}
	switch {
	case kind == "header" && value != "":
		secret.Header = strings.ToLower(value)
	case kind == "query" && value != "":
		secret.Query = value
	case kind == "body" && value != "":
		secret.Body = value
	case hasPlace || host == "":
		// What follows a = may be a value that was typed by mistake, so it is not repeated.
		name, _, _ = strings.Cut(name, "=")
		return name, secret, abi.Errorf(abi.CodeInvalidInput, "invalid --secret for %.80q", name).
			WithHint("write NAME@HOST, and after it ,header=x-api-key or ,query=key or ,body=api_key. Repeat it for another host")
	}
	return name, secret, nil
}

func secretFlag(name string, place abi.Secret) string {
	text := name + "@" + policy.AsDialled(place.Host)
	switch {
	case place.Query != "":
		return text + ",query=" + place.Query
	case place.Body != "":
		return text + ",body=" + place.Body
	case place.Header != "":
		return text + ",header=" + place.Header
	}
	return text
}

// Flags spells permissions as the flags that give them, quoted for a shell.
func Flags(p abi.Permissions) string {
	var words []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			words = append(words, flag, Quote(value))
		}
	}
	add("--net", asDialled(p.Net)...)
	add("--lan", asDialled(p.LAN)...)
	for _, name := range slices.Sorted(maps.Keys(p.Secrets)) {
		for _, place := range p.Secrets[name].Places() {
			add("--secret", secretFlag(name, place))
		}
	}
	add("--credential", slices.Sorted(maps.Keys(p.Credentials))...)
	add("--env", p.Env...)
	add("--call", p.Call...)
	add("--function", p.Functions...)
	if p.Storage != nil {
		add("--storage", fmt.Sprint(p.Storage.MaxMiB, "MiB"))
	}
	return strings.Join(words, " ")
}

func asDialled(rules []string) (shown []string) {
	for _, rule := range rules {
		shown = append(shown, policy.AsDialled(rule))
	}
	return shown
}

// Quote returns text as one word of a POSIX shell, on one line.
func Quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/@=+%"
	if text != "" && text[0] != '=' && strings.Trim(text, plain) == "" {
		return text
	}
	if !strings.ContainsFunc(text, func(char rune) bool { return !unicode.IsPrint(char) }) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	quoted := []byte("$'")
	for _, c := range []byte(text) {
		if strings.IndexByte(plain, c) >= 0 {
			quoted = append(quoted, c)
		} else {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		}
	}
	return string(quoted) + "'"
}
