// Package scaffold makes a new package that works as it is, with a test that passes.
package scaffold

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/spell"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/pack"
)

//go:embed templates/*.js
var templates embed.FS

// New makes a package of a kind in a folder that does not exist yet. It returns the arguments for a first run.
func New(dir, typeName string) (arguments string, err error) {
	name := filepath.Base(dir)
	if err := pack.CheckName(name); err != nil {
		return "", err
	}
	code, err := templates.ReadFile("templates/" + typeName + ".js")
	if err != nil {
		kinds := append(kind.Jobs(), string(abi.KindEngine), string(abi.KindExtractor), string(abi.KindTool))
		return "", abi.Errorf(abi.CodeInvalidInput, "%q is not a type of plugin", typeName).WithHint("%s", spell.Hint(typeName, kinds))
	}
	if _, err := os.Lstat(dir); err == nil {
		return "", abi.Errorf(abi.CodeInvalidInput, "%s exists already", dir).WithHint("choose another name")
	}
	files := map[string]string{
		"main.js":            strings.ReplaceAll(string(code), "PLUGIN_NAME", name),
		"package.json":       fmt.Sprintf("{\n  \"name\": %q,\n  \"version\": \"0.1.0\",\n  \"type\": \"module\",\n  \"main\": \"main.js\"\n}\n", name),
		"grotto.json":        "{\n  \"$schema\": \"./grotto.schema.json\",\n  \"permissions\": {}\n}\n",
		"jsconfig.json":      "{\n  \"compilerOptions\": { \"checkJs\": true, \"module\": \"preserve\", \"target\": \"es2023\", \"types\": [] }\n}\n",
		"grotto.d.ts":        abi.TypeScript(),
		"grotto.schema.json": abi.ManifestSchema(),
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	for file, content := range files {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o666); err != nil {
			return "", err
		}
	}
	if err := firstTest(name, abi.Kind(typeName)).Write(filepath.Join(dir, "tests", "first.har")); err != nil {
		return "", err
	}
	switch abi.Kind(typeName) {
	case abi.KindSearch, abi.KindEngine:
		return "hello", nil
	case abi.KindTool:
		return `greet '{"name": "world"}'`, nil
	case abi.KindAsk:
		return "https://example.com/ 'what is it for?'", nil
	}
	return "https://example.com/", nil
}
