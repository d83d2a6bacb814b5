package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/grotto-run/grotto/abi"
)

// ParseSecret reads NAME@HOST[,header=H|,query=P].
func ParseSecret(text string) (string, abi.Secret, error) {
	name, rest, _ := strings.Cut(text, "@")
	host, place, hasPlace := strings.Cut(rest, ",")
	secret := abi.Secret{Host: host}
	switch kind, value, _ := strings.Cut(place, "="); {
	case kind == "header" && value != "":
		secret.Header = strings.ToLower(value)
	case kind == "query" && value != "":
		secret.Query = value
	case hasPlace || host == "":
		// What follows a = may be a value that was typed by mistake.
		name, _, _ = strings.Cut(name, "=")
		return name, secret, invalid("invalid --secret for %.80q", name).WithHint("write NAME@HOST, NAME@HOST,header=x-api-key or NAME@HOST,query=key")
	}
	return name, secret, nil
}

// Flags spells permissions as the flags that give them, quoted for a shell.
func Flags(p abi.Permissions) string {
	var secrets, words []string
	for _, name := range slices.Sorted(maps.Keys(p.Secrets)) {
		secret := p.Secrets[name]
		text := name + "@" + secret.Host
		if secret.Query != "" {
			text += ",query=" + secret.Query
		} else if secret.Header != "" {
			text += ",header=" + secret.Header
		}
		secrets = append(secrets, text)
	}
	for i, values := range [][]string{p.Net, p.LAN, secrets, p.Env, p.Call} {
		for _, value := range values {
			words = append(words, [...]string{"--net", "--lan", "--secret", "--env", "--call"}[i], Quote(value))
		}
	}
	return strings.Join(words, " ")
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
