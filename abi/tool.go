package abi

import "encoding/json"

// A Tool is what a plugin of [KindTool] says of itself. Agents read it, and its author wrote it.
type Tool struct {
	Description string `json:"description"`
	// InputSchema is a JSON Schema of an object. OutputSchema is one of the result, and may be nil.
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	// Annotations is an object of MCP's hints, such as readOnlyHint, and may be nil. Nothing enforces them.
	Annotations json.RawMessage `json:"annotations,omitempty"`
}
