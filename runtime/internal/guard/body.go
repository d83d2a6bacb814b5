package guard

import (
	"bytes"
	"mime"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/internal/policy"
)

// A bodyPart is a run of a request's body. Only the value of a top-level field has a slot.
type bodyPart struct {
	slot policy.Slot
	text []byte
}

// A bodyFormat is a type of body whose fields may hold a secret.
type bodyFormat struct {
	// values calls found with where each top-level field's value lies, and reports whether the body is well formed.
	values func(body []byte, found func(name string, start, end int)) bool
	// escape returns text as it is written inside a value.
	escape func(text string) string
}

// bodyFormat returns the format that the exchange's Content-Type names, if secrets can go in it.
func (x *exchange) bodyFormat() (_ bodyFormat, isKnown bool) {
	contentType := strings.Join(x.header.Values("Content-Type"), ",")
	mediaType, _, _ := mime.ParseMediaType(contentType)
	switch {
	case strings.Contains(contentType, ","):
		// Of a list of types, some servers take the first and some the last.
	case mediaType == "application/x-www-form-urlencoded":
		return bodyFormat{formValues, url.QueryEscape}, true
	case mediaType == "application/json" || strings.HasSuffix(mediaType, "+json"):
		return bodyFormat{jsonValues, escapeJSON}, true
	}
	return bodyFormat{}, false
}

// bodyParts cuts the exchange's body around each top-level value that holds a placeholder.
// A body of another format, or a malformed one, is one part with no slot.
func (x *exchange) bodyParts() []bodyPart {
	whole := []bodyPart{{text: x.body}}
	prefix := []byte(placeholderPrefix)
	if !bytes.Contains(x.body, prefix) {
		return whole
	}
	var parts []bodyPart
	done := 0
	format, isKnown := x.bodyFormat()
	isSound := isKnown && format.values(x.body, func(name string, start, end int) {
		if len(parts) <= 2*maxPlaceholders && bytes.Contains(x.body[start:end], prefix) {
			parts = append(parts, bodyPart{text: x.body[done:start]}, bodyPart{policy.Slot{Body: name}, x.body[start:end]})
			done = end
		}
	})
	if !isSound {
		return whole
	}
	return append(parts, bodyPart{text: x.body[done:]})
}

func formValues(body []byte, found func(name string, start, end int)) bool {
	start := 0
	for pair := range bytes.SplitSeq(body, []byte("&")) {
		key, _, hasValue := bytes.Cut(pair, []byte("="))
		// Some servers end a field at a semicolon too, and would read what follows as another.
		if hasValue && !bytes.Contains(pair, []byte(";")) {
			name, _ := url.QueryUnescape(string(key)) // A malformed key names no field.
			found(name, start+len(key)+1, start+len(pair))
		}
		start += len(pair) + 1
	}
	return true
}

// jsonValues finds the strings of an object. A repeated key makes it malformed.
func jsonValues(body []byte, found func(name string, start, end int)) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return false
	}
	for {
		key, err := decoder.ReadToken()
		if err != nil || key.Kind() == '}' {
			return err == nil && len(bytes.TrimSpace(body[decoder.InputOffset():])) == 0
		}
		name := key.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return false
		}
		if end := int(decoder.InputOffset()); value.Kind() == '"' {
			found(name, end-len(value), end)
		}
	}
}

func escapeJSON(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced, since JSON cannot hold it.
	return string(quoted[1 : len(quoted)-1])
}

// filledBody returns the exchange's body with secrets' values in place of their placeholders.
func (s *Scope) filledBody(x *exchange, uses []secretUse) []byte {
	var replacements []string
	for _, use := range uses {
		if use.slot.Body != "" {
			format, _ := x.bodyFormat()
			replacements = append(replacements, placeholder(use.name), format.escape(s.secretValue(use.name)))
		}
	}
	if len(replacements) == 0 {
		return x.body
	}
	// Every placeholder in the body has been judged in its own slot.
	return []byte(strings.NewReplacer(replacements...).Replace(string(x.body)))
}
