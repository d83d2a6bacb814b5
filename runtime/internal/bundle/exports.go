package bundle

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// mapSubpath looks a subpath up in the "exports" or "imports" of a package.json,
// and returns its target or "". It prefers the build for workers and browsers,
// which need no files or sockets, to Node's.
func mapSubpath(field jsontext.Value, subpath string, required bool) string {
	target, wildcard, best := jsontext.Value(nil), "", -1
	if subpath == "." {
		target = field
	}
	for key, value := range members(field) {
		before, after, isPattern := strings.Cut(key, "*")
		if key == subpath {
			target, wildcard = value, ""
			break
		}
		rest, hasPrefix := strings.CutPrefix(subpath, before)
		middle, hasSuffix := strings.CutSuffix(rest, after)
		// The pattern with the longest start wins, and then that with the longest end.
		rank := len(before)<<16 + len(after)
		if isPattern && hasPrefix && hasSuffix && rank > best {
			target, wildcard, best = value, middle, rank
		}
	}
	style := "import"
	if required {
		style = "require"
	}
	for _, conditions := range [][]string{{style, "worker", "browser"}, {style, "node"}, {"import", "require", "node"}} {
		if file := choose(target, conditions); file != "" {
			return strings.ReplaceAll(file, "*", wildcard)
		}
	}
	return ""
}

// choose returns the first target whose conditions hold.
func choose(target jsontext.Value, conditions []string) string {
	if target.Kind() == '"' {
		file, _ := jsontext.AppendUnquote(nil, target)
		return string(file)
	}
	for key, value := range members(target) {
		if key == "" || key == "default" || slices.Contains(conditions, key) {
			if file := choose(value, conditions); file != "" {
				return file
			}
		}
	}
	return ""
}

// members yields an object's members in order, or an array's items with no key.
func members(value jsontext.Value) func(func(string, jsontext.Value) bool) {
	return func(yield func(string, jsontext.Value) bool) {
		decoder := jsontext.NewDecoder(bytes.NewReader(value), jsontext.AllowDuplicateNames(true))
		if _, err := decoder.ReadToken(); err != nil {
			return
		}
		for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
			var key string
			if value.Kind() == '{' {
				token, err := decoder.ReadToken()
				if err != nil {
					return
				}
				key = token.String()
			}
			member, err := decoder.ReadValue()
			if err != nil || !yield(key, member.Clone()) {
				return
			}
		}
	}
}
