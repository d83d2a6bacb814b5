package store

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

// KeyVariable is the variable that holds the keys.
const KeyVariable = "GROTTO_SECRET_KEY"

// sealVersion is the first byte of a sealed secret. AES-256-GCM's nonce, text and tag follow it.
const sealVersion = 1

// Keys encrypt with the first, and decrypt with any.
type Keys []cipher.AEAD

// ParseKeys reads keys of 64 hex digits, separated by commas. There may be none.
func ParseKeys(text string) (keys Keys, err error) {
	for digits := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		key, err := hex.DecodeString(digits)
		if err != nil || len(key) != 32 {
			return nil, abi.Errorf(abi.CodeInvalidInput, "%s must be 64 hex digits, or several such keys with commas between", KeyVariable).
				WithHint("make one with: openssl rand -hex 32")
		}
		block, err := aes.NewCipher(key)
		if err != nil {
			return nil, err
		}
		sealer, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		keys = append(keys, sealer)
	}
	return keys, nil
}

// place ties a sealed value to its row, so that it opens in no other.
func place(tenant, name string) []byte { return []byte(tenant + "/" + name) }

func (k Keys) seal(tenant, name, value string) []byte {
	return k[0].Seal([]byte{sealVersion}, nil, []byte(value), place(tenant, name))
}

func (k Keys) open(secret sealedSecret) (string, error) {
	if len(secret.sealed) > 0 && secret.sealed[0] == sealVersion {
		for _, key := range k {
			if value, err := key.Open(nil, nil, secret.sealed[1:], place(secret.tenant, secret.name)); err == nil {
				return string(value), nil
			}
		}
	}
	return "", abi.Errorf(CodeUnavailable, "the database holds a secret that no key in %s opens", KeyVariable).
		WithHint("set it to the key that was in use; while changing keys, to NEW,OLD")
}
