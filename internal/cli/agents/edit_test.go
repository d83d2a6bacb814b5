package agents

import (
	"testing"

	"github.com/tailscale/hujson"

	"github.com/grotto-run/grotto/internal/testenv"
)

func TestEditsUndoExactly(t *testing.T) {
	undoes := func(text string, set func(text string, wanted bool) (string, error)) string {
		added, err := set(text, true)
		testenv.OK(t, err)
		testenv.Holds(t, added, "ours")
		for wanted, want := range map[bool]string{true: added, false: text} {
			got, err := set(added, wanted)
			testenv.OK(t, err)
			testenv.Equal(t, got, want)
		}
		return added
	}
	for _, text := range []string{"", "a", "a\n", "a\n\n", "\ufeffa\r\nb\r\n"} {
		undoes(text, func(text string, wanted bool) (string, error) {
			return withBlock(text, map[bool]string{true: "ours\n"}[wanted])
		})
	}
	for _, text := range []string{
		"", "\n", "{}", "{\n}\n", "{\r\n // c\r\n \"a\": 1,\r\n}", `{ "instructions": [] }`, `{"a": 1, "instructions": ["b", /* c */ ]}`,
	} {
		set := func(text string, wanted bool) (string, error) { return withInstruction(text, "ours", wanted) }
		_, err := hujson.Parse([]byte(undoes(text, set)))
		testenv.OK(t, err)
	}
}
