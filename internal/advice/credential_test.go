package advice

import (
	"testing"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// A token that is made from a refresh token has that one's scopes, whatever a manifest lists.
func TestConsentDoesNotNarrowARefreshToken(t *testing.T) {
	firstLine := func(refreshToken string) string {
		credential := abi.Credential{
			Type: abi.CredentialOAuth2, Host: "api.example.com", TokenURL: "https://login.example.com/token",
			ClientID: "ID", ClientSecret: "SECRET", RefreshToken: refreshToken, Scopes: []string{"read"},
		}
		grant := abi.Grant{Permissions: abi.Permissions{Credentials: map[string]abi.Credential{"API": credential}}}
		return Consent(grant, Holder{Name: "p", Grant: grant})[0].Text
	}
	testenv.Holds(t, firstLine("REFRESH"), "a token from your REFRESH has all its scopes")
	testenv.Lacks(t, firstLine(""), "all its scopes")
}
