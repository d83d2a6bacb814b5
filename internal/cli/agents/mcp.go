package agents

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/internal/base/jsonfile"
)

// An Entry is the part of an agent's settings that starts grotto's MCP server.
type Entry struct {
	Text string
	// Place says where the user is to put it.
	Place string
}

// MCPEntry returns the entry in the form that the agent reads. program is the path of grotto.
func (t Target) MCPEntry(program string) (Entry, error) {
	switch t.Name {
	case "codex":
		// A JSON string is a TOML string too.
		quoted, err := jsontext.AppendQuote(nil, program)
		text := fmt.Sprintf("[mcp_servers.grotto]\ncommand = %s\nargs = [\"mcp\"]", quoted)
		return Entry{text, filepath.Join(filepath.Dir(t.Path), "config.toml")}, err
	case "opencode":
		return jsonEntry(t.Path, "mcp", map[string]any{"type": "local", "command": []string{program, "mcp"}})
	}
	return jsonEntry("its client's settings", "mcpServers", map[string]any{"command": program, "args": []string{"mcp"}})
}

func jsonEntry(place, key string, server map[string]any) (Entry, error) {
	text, err := jsonfile.Encode(map[string]any{key: map[string]any{"grotto": server}})
	return Entry{strings.TrimSuffix(string(text), "\n"), place}, err
}
