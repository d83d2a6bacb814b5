package guard

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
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

const (
	// A placeholder has only lower-case letters and digits, so no encoding of a URL, form or
	// JSON changes it. It depends on the name alone: it is in snapshots, and is no secret.
	placeholderPrefix = "grottosecret0"
	placeholderBytes  = len(placeholderPrefix) + 20
	// maxPlaceholders bounds those in one request, since each may grow into a long value.
	maxPlaceholders = 16
)

func placeholder(name string) string {
	return fmt.Sprintf("%s%.10x", placeholderPrefix, sha256.Sum256([]byte(name)))
}

func hasPlaceholder(text string) bool {
	return strings.Contains(strings.ToLower(text), placeholderPrefix)
}

// A secretUse is one secret in one slot of a request.
type secretUse struct {
	name string
	slot policy.Slot
}

// A field is some text of a request, and the slot that it is in.
type field struct {
	slot policy.Slot
	text string
}

// basicCredentials decodes the value of a header, if it is of the Basic scheme.
func basicCredentials(value string) (scheme, credentials string, isBasic bool) {
	scheme, encoded, _ := strings.Cut(value, " ")
	if !strings.EqualFold(scheme, "basic") {
		return "", "", false
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	return scheme, string(decoded), err == nil
}

// parameterSlot returns the slot of a query's key, and the zero slot if the key is malformed.
func parameterSlot(key string) policy.Slot {
	name, _ := url.QueryUnescape(key)
	return policy.Slot{Query: name}
}

// fields lists all the text of the exchange's next hop.
func (x *exchange) fields() []field {
	all := []field{{text: x.target.Host}, {text: x.target.Path}}
	for _, part := range x.bodyParts() {
		all = append(all, field{part.slot, string(part.text)})
	}
	for _, name := range slices.Sorted(maps.Keys(x.header)) {
		if x.replaces(name) {
			continue
		}
		all = append(all, field{text: name})
		for _, value := range x.header[name] {
			if _, credentials, isBasic := basicCredentials(value); isBasic {
				value = credentials
			}
			all = append(all, field{policy.Slot{Header: strings.ToLower(name)}, value})
		}
	}
	for parameter := range strings.SplitSeq(x.target.Query, "&") {
		key, value, _ := strings.Cut(parameter, "=")
		slot := parameterSlot(key)
		// Some servers end a parameter at a semicolon too, and would read what follows as another.
		if strings.Contains(parameter, ";") {
			slot = policy.Slot{}
		}
		all = append(all, field{text: key}, field{slot, value})
	}
	return all
}

// findSecrets returns the secrets whose placeholders are in the exchange's next hop. If any may not go
// where it is, the error is a [refusal] for the first, which holds what all of them lack.
func (s *Scope) findSecrets(x *exchange) (uses []secretUse, err error) {
	var refused *refusal
	var names map[string]string
	found := 0
	for _, field := range x.fields() {
		lowered := strings.ToLower(field.text)
		for strings.Contains(lowered, placeholderPrefix) {
			found++
			if found > maxPlaceholders {
				if refused != nil {
					return nil, *refused
				}
				return nil, abi.Errorf(abi.CodeLimitExceeded, "a request may hold at most %d secrets", maxPlaceholders)
			}
			if names == nil {
				names = s.namesByPlaceholder()
			}
			lowered = lowered[strings.Index(lowered, placeholderPrefix):]
			name := names[lowered[:min(placeholderBytes, len(lowered))]]
			lowered = lowered[len(placeholderPrefix):]

			decision := s.chain.SendSecret(name, field.slot, x.target)
			if decision.Denial == policy.SecretHasNoSlot {
				s.noteMisplaced(name)
			}
			switch {
			case decision.IsAllowed():
				uses = append(uses, secretUse{name, field.slot})
			case refused == nil:
				refused = &refusal{decision, x.target}
			default:
				refused.decision.Lacks = policy.Merge(refused.decision.Lacks, decision.Lacks)
			}
		}
	}
	if refused != nil {
		return nil, *refused
	}
	return uses, nil
}

// namesByPlaceholder maps the placeholders that the plugin may have been shown to their variables.
func (s *Scope) namesByPlaceholder() map[string]string {
	names := map[string]string{}
	for _, name := range append(s.Read(), policy.VariableNames(s.plugin().Grant.Permissions)...) {
		names[placeholder(name)] = name
	}
	return names
}

// secretValue returns a variable's value, without the space that a file or a paste leaves around it.
func (s *Scope) secretValue(name string) string {
	return strings.TrimSpace(s.session.guard.Variable(name))
}

// fillSecrets puts secrets' values into a request's headers and query, and tells the redactor of any new spelling.
func (s *Scope) fillSecrets(req *http.Request, uses []secretUse, secrets *redactor) error {
	bySlot := map[policy.Slot][]string{}
	for _, use := range uses {
		if use.slot.Body != "" {
			continue
		}
		value := s.secretValue(use.name)
		if use.slot.Query != "" {
			value = url.QueryEscape(value)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return abi.Errorf(abi.CodeInvalidInput, "the value of %s holds a line break, so it cannot be a header", use.name)
		}
		bySlot[use.slot] = append(bySlot[use.slot], placeholder(use.name), value)
	}
	for slot, replacements := range bySlot {
		replacer := strings.NewReplacer(replacements...)
		if slot.Query != "" {
			req.URL.RawQuery = fillQuery(req.URL.RawQuery, slot, replacer)
		}
		for i, value := range req.Header[http.CanonicalHeaderKey(slot.Header)] {
			req.Header[http.CanonicalHeaderKey(slot.Header)][i] = fillHeader(value, replacer, secrets)
		}
	}
	return nil
}

func fillQuery(query string, slot policy.Slot, replacer *strings.Replacer) string {
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		if key, value, hasValue := strings.Cut(parameter, "="); hasValue && parameterSlot(key) == slot {
			parameters[i] = key + "=" + replacer.Replace(value)
		}
	}
	return strings.Join(parameters, "&")
}

func fillHeader(value string, replacer *strings.Replacer, secrets *redactor) string {
	scheme, credentials, isBasic := basicCredentials(value)
	if !isBasic {
		return replacer.Replace(value)
	}
	filled := replacer.Replace(credentials)
	if filled == credentials {
		return value
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(filled))
	secrets.addSpelling(encoded, value[len(scheme+" "):])
	return scheme + " " + encoded
}

// recordSecrets audits each secret of a request once.
func (s *Scope) recordSecrets(request abi.Record, uses []secretUse) {
	slices.SortFunc(uses, func(a, b secretUse) int { return cmp.Compare(a.name, b.name) })
	for _, use := range slices.CompactFunc(uses, func(a, b secretUse) bool { return a.name == b.name }) {
		request.Event, request.Secret = abi.EventSecret, use.name
		s.Record(request)
	}
}

// redactorFor returns one for the secrets and credentials that belong to the host of
// the exchange's next hop, or nil if none does.
func (s *Scope) redactorFor(x *exchange) (*redactor, error) {
	names, credentials := s.chain.SecretsAt(x.target), s.chain.CredentialsAt(x.target)
	if len(names)+len(credentials) == 0 {
		return nil, nil
	}
	secrets := new(redactor)
	for _, name := range names {
		value := s.secretValue(name)
		secrets.addSecret(value, placeholder(name))
		// A host may quote a JSON body, in which the value is already escaped.
		if escaped := escapeJSON(value); escaped != value {
			secrets.addSpelling(escaped, placeholder(name))
		}
	}
	return secrets, s.redactCredentials(x, credentials, secrets)
}

// errPartialContent refuses part of a body, in which an echo could be cut in two.
var errPartialContent = errors.New("a host that is sent a secret may not answer with part of a body")

// dropRanges makes a request to a secret's host ask for the whole body, as a server may always give it.
func (s *Scope) dropRanges(req *http.Request) {
	for _, name := range []string{"Range", "Request-Range", "If-Range"} {
		if _, isSet := req.Header[name]; isSet {
			delete(req.Header, name)
			s.session.warn(fmt.Sprintf("%s: it asked %s for a range, and gets the whole body, since a secret goes to that host. "+
				"Only granting the key under env, which reveals it, allows ranges", s.plugin().Name, req.URL.Host))
		}
	}
}
