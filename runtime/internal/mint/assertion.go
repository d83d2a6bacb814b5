package mint

import (
	"crypto/elliptic"
	"crypto/rand"
	"maps"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime/internal/token"
)

const (
	// An assertion is dated back by clockSkew, and lasts assertionLife from now. Salesforce allows no more.
	clockSkew     = time.Minute
	assertionLife = 3 * time.Minute
	// maxKeyBytes fits an RSA key of 8,192 bits. A longer one would take seconds to sign with.
	maxKeyBytes = 7 << 10
)

// assert returns a JWT with some claims, signed with a credential's private key. Empty claims are left out.
func assert(c abi.Credential, claims jwt.MapClaims) (string, error) {
	method, key := readPrivateKey(c.PrivateKey)
	if key == nil {
		return "", &token.KeyError{Field: "privateKey", Want: "an RSA or P-256 private key in PEM, with no password"}
	}
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == "" })
	now := time.Now()
	claims["iat"], claims["exp"], claims["jti"] = now.Add(-clockSkew).Unix(), now.Add(assertionLife).Unix(), rand.Text()
	unsigned := jwt.NewWithClaims(method, claims)
	if c.KeyID != "" {
		unsigned.Header["kid"] = c.KeyID
	}
	signed, err := unsigned.SignedString(key)
	if err != nil {
		return "", &token.KeyError{Field: "privateKey", Want: "a key that is long enough to sign with"}
	}
	return signed, nil
}

// readPrivateKey returns a nil key for text that is none.
func readPrivateKey(text string) (jwt.SigningMethod, any) {
	if len(text) > maxKeyBytes {
		return nil, nil
	}
	// A key that is kept on one line has \n written out.
	block := []byte(strings.NewReplacer(`\r`, "", `\n`, "\n", "\ufeff", "").Replace(text))
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(block); err == nil {
		return jwt.SigningMethodRS256, key
	}
	if key, err := jwt.ParseECPrivateKeyFromPEM(block); err == nil && key.Curve == elliptic.P256() {
		return jwt.SigningMethodES256, key
	}
	return nil, nil
}
