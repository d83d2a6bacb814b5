package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/spell"
)

// credentialTypes holds the fields that each type needs, and those that it may also have.
var credentialTypes = map[abi.CredentialType]struct{ needs, takes []string }{
	abi.CredentialOAuth2: {
		[]string{"tokenUrl", "clientId"},
		[]string{"clientSecret", "refreshToken", "privateKey", "keyId", "subject", "authUrl", "scopes", "audience", "clientAuth"},
	},
	abi.CredentialGitHubApp: {[]string{"appId", "installationId", "privateKey"}, []string{"tokenUrl", "scopes"}},
	abi.CredentialAWSSigV4:  {[]string{"region", "service", "accessKeyId", "secretAccessKey"}, []string{"sessionToken"}},
}

// fieldsOf returns the fields of a credential that are set, but for its type and host, by their keys in a manifest.
func fieldsOf(c abi.Credential) map[string]string {
	fields := map[string]string{
		"tokenUrl": c.TokenURL, "authUrl": c.AuthURL, "scopes": strings.Join(c.Scopes, " "),
		"audience": c.Audience, "clientAuth": c.ClientAuth, "region": c.Region, "service": c.Service,
	}
	for _, key := range KeysOf(&c) {
		fields[key.Field] = *key.Text
	}
	maps.DeleteFunc(fields, func(_, text string) bool { return text == "" })
	return fields
}

func checkCredentials(p abi.Permissions) error {
	const maxCredentials = 16
	if len(p.Credentials) > maxCredentials {
		return invalid("credentials has more than %d entries", maxCredentials)
	}
	return checkEach("credentials", slices.Sorted(maps.Keys(p.Credentials)), func(name string) error {
		if _, isSecret := p.Secrets[name]; isSecret || slices.Contains(p.Env, name) {
			return invalid("%s is a variable under env or secrets too", name).WithHint("give the credential a name of its own")
		}
		credential := p.Credentials[name]
		if err := firstOf(CheckVariable(name), within(name, checkCredentialFields(credential))); err != nil {
			return err
		}
		return within(name, firstOf(checkBinding(credential.Host), checkKeys(credential, p), checkCredentialText(credential)))
	})
}

func checkCredentialFields(c abi.Credential) error {
	of, isKnown := credentialTypes[c.Type]
	if !isKnown {
		return invalid("%.80q is not a type of credential", c.Type).
			WithHint("%s", spell.Hint(string(c.Type), []string{"oauth2", "github-app", "aws-sigv4"}))
	}
	fields := fieldsOf(c)
	for _, field := range of.needs {
		if fields[field] == "" {
			return invalid("it has no %s", field).WithHint("the type %s needs %s", c.Type, strings.Join(of.needs, ", "))
		}
	}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(of.needs, field) && !slices.Contains(of.takes, field) {
			return invalid("the type %s has no %s", c.Type, field).WithHint("remove it")
		}
	}
	switch {
	case !slices.Contains([]string{"", "basic", "post", "jwt"}, c.ClientAuth):
		return invalid(`clientAuth must be "basic", "post" or "jwt", not %.80q`, c.ClientAuth)
	case c.ClientAuth == "jwt" && c.PrivateKey == "":
		return invalid(`clientAuth is "jwt", and it has no privateKey`)
	case c.Type == abi.CredentialOAuth2 && c.ClientSecret+c.RefreshToken+c.PrivateKey+c.AuthURL == "":
		return invalid("it has nothing to get a token with").WithHint("give it a clientSecret, refreshToken, privateKey or authUrl")
	}
	return nil
}

func checkKeys(c abi.Credential, p abi.Permissions) error {
	for _, key := range KeysOf(&c) {
		name := *key.Text
		if CheckVariable(name) != nil {
			// It may be the key itself, so it is not repeated.
			return invalid("%s is not the name of a variable that can be granted", key.Field).
				WithHint("give the variable's name, such as ACME_SECRET, and set its value apart from the manifest")
		}
		if key.IsConfidential && slices.Contains(p.Env, name) {
			return invalid("its %s, %s, is under env too, which would reveal it", key.Field, name).
				WithHint("take it out of env: the host uses it, and the package has no need to")
		}
	}
	return nil
}

// checkCredentialText checks the fields that are values, and not the names of variables.
func checkCredentialText(c abi.Credential) error {
	checkURL := func(url string) error {
		if url == "" {
			return nil
		}
		_, err := ParseTarget("", url, "")
		return firstOf(err, checkBinding(RuleOfURL(url)))
	}
	checkWord := func(word string) error {
		isUnfit := func(char rune) bool { return char <= ' ' || char > '~' || char == '"' || char == '\\' }
		if len(word) > maxSuggestedRuleBytes || strings.ContainsFunc(word, isUnfit) {
			return invalid("%.80q is not one word", word)
		}
		return nil
	}
	checkScope := func(scope string) error {
		_, level, _ := strings.Cut(scope, ":")
		switch {
		case scope == "" || checkWord(scope) != nil:
			return invalid("%.80q is not a scope", scope).WithHint(`list each on its own, as in ["read", "write"]`)
		case c.Type == abi.CredentialGitHubApp && !slices.Contains([]string{"read", "write", "admin"}, level):
			return invalid("%.80q is not a permission of a GitHub App", scope).WithHint(`write it as "contents:read" or "issues:write"`)
		}
		return nil
	}
	return firstOf(
		within("tokenUrl", checkURL(c.TokenURL)),
		within("authUrl", checkURL(c.AuthURL)),
		checkEach("scopes", c.Scopes, checkScope),
		within("audience", checkWord(c.Audience)),
		within("region", checkWord(c.Region)),
		within("service", checkWord(c.Service)),
	)
}

// confidentialKeyNames lists the variables of any credential that must never be read.
func confidentialKeyNames(p abi.Permissions) (names []string) {
	for _, credential := range p.Credentials {
		for _, key := range KeysOf(&credential) {
			if key.IsConfidential {
				names = append(names, *key.Text)
			}
		}
	}
	return names
}
