package recording

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// A tape never sees a secret or a credential on its way out, and their own hosts' echoes are redacted.
// But a plugin may be granted a key's value, or be given a token by a service. Each of those is replaced by
// one stand-in throughout a test, so that a replay finds in its requests what it was given in its responses.

const (
	standInPrefix = "grottohidden"
	// placeholderPrefix starts what a plugin is shown in place of a secret.
	placeholderPrefix = "grottosecret"
	// A value that is shorter than minHiddenBytes is also found in common words, so text is not searched for it.
	minHiddenBytes = 6
)

// A hider gathers the values to hide, and then replaces them.
type hider struct {
	standIns map[string]string
	// tokenName matches the name of a field, a parameter, a key of storage or a setting that holds a key or a token.
	tokenName *regexp.Regexp
	// tokenHeader matches the name of a header that does.
	tokenHeader *regexp.Regexp
	// field matches a name and its value in JSON, a query or a form, and webToken a JWT wherever it is.
	field, webToken *regexp.Regexp
}

func newHider() *hider {
	const tokenName = `(?i)^(.*(access|refresh|id|session|security|auth|api|bearer|private)[_-]?)?token$` +
		`|(secret|password|passwd|(api|access|secret|private)[_-]?key)$|^(jwt|(client_)?assertion|sig|x-amz-(signature|credential))$`
	return &hider{
		standIns:    map[string]string{},
		tokenName:   regexp.MustCompile(tokenName),
		tokenHeader: regexp.MustCompile(`(?i)^(proxy-)?authorization$|cookie$|token$|secret$|key$|signature$`),
		field:       regexp.MustCompile(`"([\w-]+)"\s*:\s*("(?:[^"\\]|\\.)*")|(?:^|[?&;#])([\w-]+)=([^&\s"'<>\\]+)`),
		webToken:    regexp.MustCompile(`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}`),
	}
}

// standInFor notes a value to hide.
func (h *hider) standInFor(value string) string {
	if h.standIns[value] == "" {
		h.standIns[value] = fmt.Sprintf("%s%04d", standInPrefix, len(h.standIns)+1)
	}
	return h.standIns[value]
}

// noteToken notes a value that looks like a token, unless it only stands for one.
func (h *hider) noteToken(value string) {
	if len(value) >= minHiddenBytes && !strings.Contains(value, placeholderPrefix) {
		h.standInFor(value)
	}
}

// noteVariables returns what a replay gets for each variable of some permissions, and names those that keep their values.
func (h *hider) noteVariables(p abi.Permissions, variable func(string) string) (recorded map[string]string, revealed []string) {
	recorded = map[string]string{}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(p.Secrets)), p.Env) {
		value := strings.TrimSpace(variable(name))
		switch {
		case value == "":
		case slices.Contains(p.Env, name) && !mayBeKey(name, value):
			recorded[name], revealed = variable(name), append(revealed, name)
		default:
			recorded[name] = h.standInFor(value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Credentials)) {
		credential := p.Credentials[name]
		for _, key := range policy.KeysOf(&credential) {
			if key.IsConfidential {
				h.noteToken(strings.TrimSpace(variable(*key.Text)))
			}
		}
	}
	return recorded, revealed
}

// mayBeKey reports whether a variable that a plugin may read is named as a key, or is a URL that has a password or a query.
func mayBeKey(name, value string) bool {
	name = strings.ToUpper(name)
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		return address.User != nil || address.RawQuery != "" || strings.Contains(name, "HOOK") || strings.Contains(name, "SECRET")
	}
	// A long word of mixed letters and digits is a key, whatever it is called.
	isRandom := len(value) >= 20 && !strings.ContainsAny(value, " .") && strings.ContainsAny(value, "0123456789")
	return policy.LooksLikeKey(name) || isRandom
}

// noteText notes the tokens in the fields of some JSON, a URL or a form.
func (h *hider) noteText(text string) {
	for _, match := range h.field.FindAllStringSubmatch(text, -1) {
		switch {
		case match[2] != "" && h.tokenName.MatchString(match[1]):
			value, _ := jsontext.AppendUnquote(nil, match[2]) // What is malformed is replaced.
			h.noteToken(string(value))
		case match[4] != "" && h.tokenName.MatchString(match[3]):
			value, err := url.QueryUnescape(match[4])
			if err != nil {
				value = match[4]
			}
			h.noteToken(value)
		}
	}
	for _, token := range h.webToken.FindAllString(text, -1) {
		h.noteToken(token)
	}
}

func (h *hider) noteHeader(header pair) {
	switch name := http.CanonicalHeaderKey(header.Name); {
	case !h.tokenHeader.MatchString(name):
	case name == "Set-Cookie":
		cookie, _, _ := strings.Cut(header.Value, ";")
		h.noteCookie(cookie)
	case name == "Cookie":
		for cookie := range strings.SplitSeq(header.Value, ";") {
			h.noteCookie(cookie)
		}
	case strings.HasSuffix(name, "Authorization"):
		scheme, credentials, _ := strings.Cut(header.Value, " ")
		decoded, _ := base64.StdEncoding.DecodeString(credentials)
		if !strings.Contains(string(decoded), placeholderPrefix) {
			h.noteToken(cmp.Or(credentials, scheme))
		}
	default:
		h.noteToken(header.Value)
	}
}

func (h *hider) noteCookie(cookie string) {
	// A cookie as short as a language's name is a preference, and would be found in the page too.
	const minSessionBytes = 12
	if _, value, _ := strings.Cut(cookie, "="); len(value) >= minSessionBytes {
		h.noteToken(strings.TrimSpace(value))
	}
}

// hide replaces every key and token in a test.
func (h *hider) hide(test *Test) {
	call := &test.Call
	for _, e := range test.entries {
		for _, header := range slices.Concat(e.Request.Headers, e.Response.Headers) {
			h.noteHeader(header)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(call.Settings)) {
		if h.tokenName.MatchString(name) || strings.HasSuffix(name, "_TOKEN") {
			call.Settings[name] = h.standInFor(call.Settings[name])
		}
	}
	for _, stored := range []values{call.Storage, call.Result.Stored} {
		for _, key := range slices.Sorted(maps.Keys(stored)) {
			if text, err := jsontext.AppendUnquote(nil, stored[key]); err == nil && h.tokenName.MatchString(key) {
				h.noteToken(string(text))
			}
		}
	}
	test.rewrite(func(text string) string {
		h.noteText(text)
		return text
	})
	test.rewrite(h.replacer().Replace)
}

// replacer returns one for each value, however a URL, JSON or base64 spells it.
func (h *hider) replacer() *strings.Replacer {
	spellings := []func(string) string{
		func(value string) string { return value },
		url.QueryEscape,
		url.PathEscape,
		func(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") },
		escapeJSON,
		func(value string) string { return strings.ReplaceAll(escapeJSON(value), "/", `\/`) },
		func(value string) string { return base64.StdEncoding.EncodeToString([]byte(value)) },
	}
	// The longest comes first, since one value may hold another.
	hidden := slices.SortedFunc(maps.Keys(h.standIns), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, value := range hidden {
		if len(value) < minHiddenBytes || strings.HasPrefix(value, standInPrefix) {
			continue
		}
		for _, spell := range spellings {
			pairs = append(pairs, spell(value), spell(h.standIns[value]))
		}
	}
	return strings.NewReplacer(pairs...)
}

func escapeJSON(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced.
	return string(quoted[1 : len(quoted)-1])
}

// rewrite changes all the text of a test that came from a plugin, a user or a service.
func (t *Test) rewrite(change func(string) string) {
	call := &t.Call
	texts := []*string{&call.Input.Query, &call.Input.URL, &call.Input.Content, &call.Result.Text, &call.Result.Error}
	contents := []*content{call.Input.File}
	for i := range t.entries {
		e := &t.entries[i]
		texts = append(texts, &e.Request.URL, &e.Response.StatusText, &e.Response.RedirectURL, &e.Error)
		contents = append(contents, e.Request.PostData, &e.Response.Content)
		for _, pairs := range [][]pair{e.Request.QueryString, e.Request.Headers, e.Response.Headers} {
			for j := range pairs {
				texts = append(texts, &pairs[j].Name, &pairs[j].Value)
			}
		}
	}
	for i := range call.Result.Deleted {
		texts = append(texts, &call.Result.Deleted[i])
	}
	for _, text := range texts {
		*text = change(*text)
	}
	for _, c := range slices.DeleteFunc(contents, func(c *content) bool { return c == nil }) {
		data, _ := c.bytes() // It was encoded here.
		*c = *contentOf([]byte(change(string(data))), c.MimeType)
	}
	for _, value := range []*jsontext.Value{&call.Input.JSON, &call.Result.JSON} {
		*value = rewriteJSON(*value, change)
	}
	for _, stored := range []*values{&call.Storage, &call.Result.Stored} {
		changed := values{}
		for _, key := range slices.Sorted(maps.Keys(*stored)) {
			changed[change(key)] = rewriteJSON((*stored)[key], change)
		}
		*stored = changed
	}
}

// rewriteJSON changes the text of a value. If it is then not JSON, as when a key was a number, it becomes a string.
func rewriteJSON(value jsontext.Value, change func(string) string) jsontext.Value {
	if value == nil {
		return nil
	}
	return jsonOf(change(string(value)))
}
