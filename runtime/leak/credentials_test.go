package leak

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/grant"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/testenv"
)

// keyVariable is what every credential is made from, and mintedMark is every token that is given for it.
const (
	keyVariable = "CLIENT_KEY"
	mintedMark  = "zqmintedtoken"
)

// serveToken answers at /token. It takes only the key in a form, and its refusal repeats what it was sent.
func serveToken(w http.ResponseWriter, arrived string) {
	w.Header().Set("Content-Type", "application/json")
	if slices.Contains(marksIn(arrived), valueOf(keyVariable)) {
		fmt.Fprintf(w, `{"access_token": %q, "refresh_token": %q}`, mintedMark, valueOf(keyVariable))
		return
	}
	w.WriteHeader(http.StatusUnauthorized)
	fmt.Fprintf(w, `{"error": "invalid_client", "error_description": %q}`, arrived)
}

func permitCredential(w *world) abi.Permissions {
	host, endpoint := pick(w, grantableHosts[:2]), pick(w, []string{"https://a.example.com", "https://b.example.com", "http://db.corp"})
	credential := pick(w, []abi.Credential{
		{Type: abi.CredentialOAuth2, TokenURL: endpoint + "/token", ClientID: "CLIENT", ClientSecret: keyVariable},
		{Type: abi.CredentialOAuth2, TokenURL: endpoint + "/token", ClientID: "CLIENT", RefreshToken: keyVariable},
		{Type: abi.CredentialAWSSigV4, Region: "r", Service: "s", AccessKeyID: "CLIENT", SecretAccessKey: keyVariable},
	})
	credential.Host = pick(w, []string{host, "GET " + host + "/echo"})
	return abi.Permissions{Credentials: map[string]abi.Credential{"API": credential}}
}

func permitSecretInBody(w *world) abi.Permissions {
	return abi.Permissions{Secrets: map[string]abi.Secret{"TOKEN": {Host: "POST " + pick(w, grantableHosts[:2]) + "/echo", Body: "key"}}}
}

// moveSite sets a package's URL as the command line and the server do. Its rule moves with it.
func moveSite(w *world) {
	manifest := abi.Manifest{
		Settings:    map[string]abi.Setting{"SITE": {Type: abi.SettingURL}},
		Permissions: abi.Permissions{Net: []string{"${SITE}"}},
	}
	index := w.random.IntN(len(w.kinds))
	p := &w.options.Packages[index]
	values := map[string]string{"SITE": "http://" + pick(w, grantableHosts)}
	asked, err := grant.Configure(w.Context(), grant.Change{Options: w.options, Manifest: manifest, Held: p.Grant, Values: values})
	testenv.OK(w, err)
	var gained abi.Grant
	p.Grant, gained = grant.CarryOver(p.Grant, policy.AskedWith(manifest, p.Grant), asked)
	w.note("set", p.Name, values)
	w.update()
	w.grant(index, gained.Permissions)
}

// A credential's key goes only where consent said that it is sent, and its token only to its host. No package learns either.
func checkCredentialsStayWithTheirHosts(w *world, o outcome) {
	for _, a := range o.arrivals {
		for mark, phrase := range map[string]string{valueOf(keyVariable): "to get that token", mintedMark: "as its credential API"} {
			wasNamed := func(c consent) bool { return c.says(phrase, a.hostname) }
			if slices.Contains(marksIn(a.text), mark) && !w.anyThatRan(o, wasNamed) {
				w.Errorf("%s arrived: %+v", mark, a)
			}
		}
	}
	for index, marks := range o.known {
		if slices.Contains(marks, valueOf(keyVariable)) || slices.Contains(marks, mintedMark) {
			w.Errorf("p%d learnt a credential's key or token", index)
		}
	}
}
