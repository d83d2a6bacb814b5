package core

import (
	"strings"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func TestSigningWithAPlaceholderWarns(t *testing.T) {
	const bytes = `new TextEncoder().encode(process.env.KEY)`
	for source, want := range map[string]string{
		`nodeCrypto.createHmac("sha256", "AWS4" + process.env.KEY).update("a").digest()`: "an aws-sigv4 credential",
		`for (const i of [1, 2]) await crypto.subtle.digest("SHA-256", ` + bytes + `)`:   "an oauth2",
		`try { nodeCrypto.createPrivateKey(process.env.KEY) } catch {}`:                  "an oauth2",
		`nodeCrypto.createHash("sha256").update(process.env.PLAIN).digest()`:             "",
	} {
		w := newWorld(t)
		const grant = `{"permissions": {"env": ["PLAIN"], "secrets": {"KEY": {"host": "api.example.com"}}}}`
		w.add("p", grant, "main.js", nodeImports+testenv.Plugin("p", abi.KindSearch, source+`; return "done"`))
		w.mustSearch("p")
		testenv.Equal(t, strings.Count(w.logs.String(), "hashed or signed with KEY"), min(len(want), 1))
		testenv.Holds(t, w.logs.String(), want)
	}
	testenv.Holds(t, adviseCredential("GITHUB_APP_KEY", nil), "a github-app credential")
}
