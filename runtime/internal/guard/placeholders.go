package guard

import (
	"bytes"

	"github.com/grotto-run/grotto/internal/policy"
)

// PlaceholdersIn returns the variables that the plugin sees as placeholders, and whose placeholders are in data.
func (s *Scope) PlaceholdersIn(data []byte) (names []string) {
	start := bytes.Index(data, []byte(placeholderPrefix))
	if start < 0 {
		return nil
	}
	for _, name := range s.EnvNames() {
		if s.chain.Variable(name) == policy.AsPlaceholder && bytes.Contains(data[start:], []byte(placeholder(name))) {
			names = append(names, name)
		}
	}
	return names
}
