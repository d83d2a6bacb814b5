package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime/internal/schema"
)

const (
	maxTools            = 128
	maxDescriptionChars = 2000
	// maxToolNameBytes and toolNameChars are what the models' own APIs allow.
	maxToolNameBytes = 64
	toolNameChars    = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
)

func isToolName(name string) bool {
	return name != "" && len(name) <= maxToolNameBytes && strings.Trim(name, toolNameChars) == ""
}

// CheckTool fails for a definition that is malformed, or that would not read the same to a person as to an agent.
func CheckTool(name string, tool *abi.Tool) error {
	switch {
	case !isToolName(name):
		return fmt.Errorf("its name is not up to %d ASCII letters, digits, _ and -", maxToolNameBytes)
	case tool == nil || strings.TrimSpace(tool.Description) == "":
		return errors.New("it has no description")
	case utf8.RuneCountInString(tool.Description) > maxDescriptionChars:
		return fmt.Errorf("its description is longer than the limit of %d characters", maxDescriptionChars)
	}
	input, err := parseSchema(tool.InputSchema)
	if err != nil {
		return fmt.Errorf("its inputSchema: %w", err)
	}
	if !input.IsForObjects() {
		return errors.New(`its inputSchema must have "type": "object"`)
	}
	if tool.OutputSchema != nil {
		if _, err := parseSchema(tool.OutputSchema); err != nil {
			return fmt.Errorf("its outputSchema: %w", err)
		}
	}
	if tool.Annotations != nil && !areAnnotations(tool.Annotations) {
		return errors.New("its annotations may have a short title, and the booleans " +
			"readOnlyHint, destructiveHint, idempotentHint and openWorldHint")
	}
	return checkVisible(tool)
}

func parseSchema(text []byte) (*schema.Schema, error) {
	parsed, err := schema.Parse(text)
	if err == nil && parsed.HasBooleanField() {
		// MCP clients refuse the whole list of tools for one such schema.
		return nil, errors.New("each of its properties must be an object: write {} in place of true")
	}
	return parsed, err
}

func areAnnotations(text []byte) bool {
	const maxBytes = 400
	var known struct {
		Title       string `json:"title"`
		ReadOnly    bool   `json:"readOnlyHint"`
		Destructive bool   `json:"destructiveHint"`
		Idempotent  bool   `json:"idempotentHint"`
		OpenWorld   bool   `json:"openWorldHint"`
	}
	return len(text) <= maxBytes && json.Unmarshal(text, &known, json.RejectUnknownMembers(true)) == nil
}

// checkVisible fails for a definition with a character that draws nothing, in which instructions could be hidden.
func checkVisible(tool *abi.Tool) error {
	// Encoding it again spells each character as itself, however the package escaped it.
	text, err := json.Marshal(tool, jsontext.PreserveRawStrings(false))
	if err != nil {
		return err
	}
	if at := bytes.IndexFunc(text, isInvisible); at >= 0 {
		char, _ := utf8.DecodeRune(text[at:])
		return fmt.Errorf("its definition has the invisible character %U", char)
	}
	return nil
}

func isInvisible(char rune) bool {
	// Some scripts, and emoji, cannot be written without these.
	const nonJoiner, joiner, emojiStyle = '\u200c', '\u200d', '\ufe0f'
	if char == nonJoiner || char == joiner || char == emojiStyle {
		return false
	}
	return unicode.In(char, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// whyToolIsSkipped returns the reason that a tool cannot have its full name, or nil if it can.
func (c *Catalog) whyToolIsSkipped(tool *Plugin) *abi.Error {
	switch {
	case !isToolName(tool.Name):
		return abi.Errorf(abi.CodeInvalidPlugin, "its tool %q is skipped: that is not up to %d ASCII letters, digits, _ and -",
			tool.Name, maxToolNameBytes).WithHint("rename the package or the tool")
	case c.Package(tool.Name) != nil:
		return abi.Errorf(abi.CodeInvalidPlugin, "its tool %q is skipped: that is the name of another package", tool.Name)
	}
	return nil
}

// unapprovedTools returns the problem of a package that has tools which are not in its grant.
func unapprovedTools(p *Package, names []string) *abi.Error {
	const format = "it offers no tool that is new or changed until that is approved: %s"
	remedy := abi.Remedy{Kind: abi.RemedyApprovePlugins, Package: p.Name, Names: names}
	return abi.Errorf(abi.CodePermissionDenied, format, strings.Join(names, ", ")).WithRemedies(remedy)
}

// aboutTool returns how a problem with one tool's definition begins, here and in contract.js.
func aboutTool(name string) string { return fmt.Sprintf("the tool %.80q: ", name) }

// problemOfTool returns what kept a package from declaring the tool of a full name, or nil if nothing is known to have.
func (p *Package) problemOfTool(fullName string) *abi.Error {
	name, isInPackage := strings.CutPrefix(fullName, p.Name+"_")
	if !isInPackage {
		return nil
	}
	problems := p.loadProblems()
	for _, problem := range problems {
		if strings.HasPrefix(problem.Message, aboutTool(name)) {
			return problem
		}
	}
	if len(problems) > 0 && len(p.result.Load().Plugins) == 0 {
		return problems[len(problems)-1]
	}
	return nil
}
