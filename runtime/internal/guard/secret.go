package guard

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/policy"
)

// A placeholder has only lower-case letters and digits, so no encoding of a URL,
// form or JSON changes it. It depends on the name alone: it is in snapshots, and no secret.
const placeholderPrefix = "grottosecret0"

func placeholder(name string) string {
	return fmt.Sprintf("%s%.10x", placeholderPrefix, sha256.Sum256([]byte(name)))
}

// A slot is a header or a query parameter that may hold a secret.
type slot struct {
	// at says where it is. Its Host is that of the request.
	at    abi.Secret
	value string
	// set replaces its value.
	set func(string)
}

// slotsOf lists the slots of a request. Basic credentials are listed decoded, and
// setting them tells the redactor of their new spelling.
func slotsOf(target policy.Target, header http.Header, fields []string, echoes *redactor) (slots []slot) {
	host := target.Authority()
	if target.Scheme == "http" && target.Port == 80 {
		host = target.Host
	}
	for name, values := range header {
		for i, value := range values {
			next := slot{abi.Secret{Host: host, Header: strings.ToLower(name)}, value, func(text string) { values[i] = text }}
			scheme, encoded, _ := strings.Cut(value, " ")
			if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil && strings.EqualFold(scheme, "basic") {
				next.value, next.set = string(decoded), func(text string) {
					actual := base64.StdEncoding.EncodeToString([]byte(text))
					values[i] = scheme + " " + actual
					echoes.add(actual, encoded)
				}
			}
			slots = append(slots, next)
		}
	}
	for i, field := range fields {
		key, value, _ := strings.Cut(field, "=")
		if name, err := url.QueryUnescape(key); err == nil && name != "" {
			slots = append(slots, slot{abi.Secret{Host: host, Query: name}, value, func(text string) { fields[i] = key + "=" + text }})
		}
	}
	return slots
}

// fill returns a request's header and query with the placeholders in granted
// slots replaced, and the names of those secrets. It refuses any other placeholder.
func (s *Scope) fill(x *exchange) (header http.Header, query string, used []string, err error) {
	header, fields := x.header.Clone(), strings.Split(x.target.Query, "&")
	secrets := s.actor.Grant.Permissions.Secrets
	names := slices.AppendSeq(s.Read(), maps.Keys(secrets))
	refuse := func(text, where string) error {
		record := recordOf(x.target)
		if i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(text, placeholder(name)) }); i >= 0 {
			record.Secret = names[i]
		}
		return s.deny(record, fmt.Sprintf("the secret %s may not be sent %s", cmp.Or(record.Secret, "of another plugin"), where))
	}

	rest := []string{x.target.Host, x.target.Path, string(x.body), strings.Join(slices.Collect(maps.Keys(header)), " ")}
	for _, field := range fields {
		key, _, _ := strings.Cut(field, "=")
		rest = append(rest, key)
	}
	for _, text := range rest {
		if text = strings.ToLower(text); strings.Contains(text, placeholderPrefix) {
			return nil, "", nil, refuse(text, "in a URL's path or a body")
		}
	}
	for _, slot := range slotsOf(x.target, header, fields, x.echoes) {
		filled, unfilled := slot.value, slot.value
		for _, name := range names {
			if !strings.Contains(unfilled, placeholder(name)) {
				continue
			}
			if why := s.misfit(name, slot, x.target); why != "" {
				err = cmp.Or(err, refuse(placeholder(name), why))
				continue
			}
			value := s.session.guard.Variable(name)
			if slot.at.Query != "" {
				value = url.QueryEscape(value)
			} else if value = strings.TrimSpace(value); !httpguts.ValidHeaderFieldValue(value) {
				return nil, "", nil, abi.Errorf(abi.CodeInvalidInput, "the value of %s holds a line break, so it cannot be a header", name)
			}
			filled, unfilled = strings.ReplaceAll(filled, placeholder(name), value), strings.ReplaceAll(unfilled, placeholder(name), "")
			used = append(used, name)
		}
		if err == nil && strings.Contains(strings.ToLower(unfilled), placeholderPrefix) {
			err = refuse(unfilled, "there")
		}
		if filled != slot.value {
			slot.set(filled)
		}
	}
	return header, strings.Join(fields, "&"), used, err
}

// misfit says why a secret may not go in a slot, or returns "" if it may.
func (s *Scope) misfit(name string, slot slot, target policy.Target) string {
	granted, isGranted := s.actor.Grant.Permissions.Secrets[name]
	if granted.Query == "" {
		granted.Header = strings.ToLower(cmp.Or(granted.Header, "authorization"))
	}
	host, err := policy.ParseTarget("", target.Scheme+"://"+granted.Host, "")
	switch {
	case !isGranted:
		if slot.at.Header == "authorization" {
			slot.at.Header = ""
		}
		s.session.learn(s.actor, abi.Permissions{Secrets: map[string]abi.Secret{name: slot.at}})
		return "without a grant"
	case !s.onOwnGrant:
		s.learnCalls()
		return "for a caller that has no call grant"
	case err != nil || host.Origin() != target.Origin():
		return "to any host but " + granted.Host
	case granted.Header != slot.at.Header || granted.Query != slot.at.Query:
		s.session.learn(s.actor, abi.Permissions{Secrets: map[string]abi.Secret{name: slot.at}})
		if granted.Query != "" {
			return "outside the query parameter " + granted.Query
		}
		return "outside the header " + granted.Header
	case target.Scheme != "https" && s.actor.own().Reach(target) != policy.Private:
		return "over plain http to a host that is not under lan"
	}
	return ""
}

// redactor returns one that knows the plugin's secrets.
func (s *Scope) redactor() *redactor {
	echoes := new(redactor)
	for name := range s.actor.Grant.Permissions.Secrets {
		if value := strings.TrimSpace(s.session.guard.Variable(name)); value != "" {
			asJSON := strings.Trim(fmt.Sprintf("%q", value), `"`)
			for _, spelling := range []string{value, url.QueryEscape(value), url.PathEscape(value), asJSON, strings.ReplaceAll(asJSON, "/", `\/`)} {
				echoes.add(spelling, placeholder(name))
			}
		}
	}
	return echoes
}
