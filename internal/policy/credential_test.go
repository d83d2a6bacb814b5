package policy

import (
	"fmt"
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

func TestBadCredentials(t *testing.T) {
	const oauth = `"type": "oauth2", "host": "a.test", "tokenUrl": "https://b.test/token", "clientId": "ID"`
	const app = `"type": "github-app", "host": "a.test", "appId": "A", "installationId": "I", "privateKey": "K"`
	for credential, want := range map[string]string{
		`"type": "oauth", "host": "a.test"`:                    `did you mean "oauth2"`,
		`"type": "aws-sigv4", "host": "a.test"`:                "it has no region",
		oauth:                                                  "nothing to get a token with",
		oauth + `, "clientSecret": "hush/hush"`:                "clientSecret is not the name of a variable",
		oauth + `, "clientSecret": "GROTTO_SECRET_KEY"`:        "clientSecret is not the name of a variable",
		oauth + `, "clientSecret": "PLAIN"`:                    "under env too",
		oauth + `, "clientSecret": "SETTING"`:                  "a key is never one",
		oauth + `, "clientSecret": "S", "region": "r"`:         "the type oauth2 has no region",
		oauth + `, "clientSecret": "S", "scope": "read"`:       `did you mean "scopes"`,
		oauth + `, "clientSecret": "S", "scopes": ["a b"]`:     "list each on its own",
		oauth + `, "clientSecret": "S", "clientAuth": "jwt"`:   "no privateKey",
		oauth + `, "authUrl": "file:///etc/passwd"`:            "authUrl",
		app + `, "scopes": ["contents"]`:                       "contents:read",
		app + `, "tokenUrl": "https://user:hush@github.test/"`: "user name or password",
	} {
		const manifest = `{"settings": {"SETTING": {}}, "permissions": {"env": ["PLAIN"], "credentials": {"C": {%s}}}}`
		_, err := ParseManifest(fmt.Appendf(nil, manifest, credential))
		testenv.Fails(t, err, abi.CodeInvalidInput, "grotto.json", want)
		testenv.Lacks(t, err.Error(), "hush")
	}
}

func TestSettingsFillCredentials(t *testing.T) {
	manifest := manifestOf(t, `{"settings": {"LOGIN": {"type": "url"}, "TENANT": {}}, "permissions": {"credentials": {"C": {
		"type": "oauth2", "host": "api.test", "tokenUrl": "${LOGIN}/${TENANT}/token", "clientId": "ID", "clientSecret": "S"}}}}`)
	testenv.Equal(t, IsEmpty(Asked(manifest).Permissions), true)
	at := func(url string) abi.Grant {
		return AskedWith(manifest, abi.Grant{Settings: map[string]string{"LOGIN": url, "TENANT": "acme"}})
	}
	private := at("http://login.corp")
	testenv.Equal(t, fmt.Sprint(private.Permissions.LAN), "[POST http://login.corp/acme/token]")
	testenv.Equal(t, IsEmptyGrant(Beyond(private, private)), true)
	// A token endpoint that moves is asked about again.
	testenv.Equal(t, Beyond(at("https://login.test"), private).Permissions.Credentials["C"].TokenURL, "https://login.test/acme/token")
}
