package agents

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/grotto-run/grotto/abi"
)

const (
	startMarker = "<!-- GROTTO:START -->"
	endMarker   = "<!-- GROTTO:END -->"
)

// withBlock returns Markdown with body between our markers, or with no markers if body is empty.
func withBlock(text, body string) (string, error) {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	block := strings.ReplaceAll(startMarker+"\n"+body+endMarker, "\n", newline)
	before, rest, hasStart := strings.Cut(text, startMarker)
	_, after, hasEnd := strings.Cut(rest, endMarker)
	switch count := strings.Count(text, startMarker) + strings.Count(text, endMarker); {
	case count > 0 && (count != 2 || !hasStart || !hasEnd):
		return "", abi.Errorf(abi.CodeInvalidInput, "its markers are not one %s and then one %s", startMarker, endMarker).
			WithHint("mend or delete them by hand")
	case count == 0 && body == "":
		return text, nil
	case text == "":
		return block + newline, nil
	case count == 0:
		return text + newline + block + newline, nil
	case body != "":
		return before + block + after, nil
	}
	// One line break was added on each side. The first stays if lines would otherwise run together.
	after = strings.TrimPrefix(after, newline)
	shorter := strings.TrimSuffix(before, newline)
	if after == "" || strings.HasSuffix(shorter, "\n") {
		before = shorter
	}
	return before + after, nil
}

// withInstruction returns opencode's settings with a path in its instructions, or without. Comments stay.
func withInstruction(text, path string, wanted bool) (string, error) {
	settings := strings.TrimPrefix(text, "\ufeff")
	mark, entry := text[:len(text)-len(settings)], hujson.String(path)
	fresh := `{"instructions": [` + string(entry) + "]}\n"
	switch isBlank := strings.TrimSpace(settings) == ""; {
	case isBlank && wanted:
		return text + fresh, nil
	case !wanted && (isBlank || strings.TrimLeft(settings, " \t\r\n") == fresh):
		return strings.TrimSuffix(text, fresh), nil
	}
	root, err := hujson.Parse([]byte(settings))
	top, isObject := root.Value.(*hujson.Object)
	if err != nil || !isObject {
		return "", abi.Errorf(abi.CodeInvalidInput, "it is not a JSON object").WithHint("mend it, and try again")
	}
	// What we add goes first, where no comma or comment of the user's has to move.
	if root.Find("/instructions") == nil {
		if !wanted {
			return text, nil
		}
		top.Members = slices.Insert(top.Members, 0, hujson.ObjectMember{
			Name:  hujson.Value{Value: hujson.String("instructions")},
			Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: new(hujson.Array)},
		})
	}
	list, isList := root.Find("/instructions").Value.(*hujson.Array)
	if !isList {
		return "", abi.Errorf(abi.CodeInvalidInput, `its "instructions" are not a list`).WithHint("mend it, and try again")
	}
	at := slices.IndexFunc(list.Elements, func(element hujson.Value) bool {
		literal, isLiteral := element.Value.(hujson.Literal)
		return isLiteral && literal.String() == path
	})
	if wanted && at < 0 {
		list.Elements = slices.Insert(list.Elements, 0, hujson.Value{Value: entry})
	} else if !wanted && at >= 0 {
		list.Elements = slices.Delete(list.Elements, at, at+1)
		// An empty list is ours if it is first and on the line of the brace.
		first := top.Members[0]
		if len(list.Elements) == 0 && first.Value.Value == list && len(first.Name.BeforeExtra) == 0 {
			top.Members = top.Members[1:]
		}
	}
	return mark + root.String(), nil
}
