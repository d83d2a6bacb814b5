package webapi

import (
	"bytes"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// A jwk is a JSON Web Key, as RFC 7518 and RFC 8037 define it.
type jwk struct {
	Type  string    `json:"kty"`
	Curve string    `json:"crv,omitzero"`
	N     base64URL `json:"n,omitzero"`
	E     base64URL `json:"e,omitzero"`
	X     base64URL `json:"x,omitzero"`
	Y     base64URL `json:"y,omitzero"`
	D     base64URL `json:"d,omitzero"`
	P     base64URL `json:"p,omitzero"`
	Q     base64URL `json:"q,omitzero"`
	DP    base64URL `json:"dp,omitzero"`
	DQ    base64URL `json:"dq,omitzero"`
	QI    base64URL `json:"qi,omitzero"`
}

type base64URL []byte

func (b base64URL) MarshalText() ([]byte, error) {
	return base64.RawURLEncoding.AppendEncode(nil, b), nil
}

// UnmarshalText also takes padding and the other alphabet, as Node does.
func (b *base64URL) UnmarshalText(text []byte) (err error) {
	*b, err = base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(string(text)))
	return err
}

func (b base64URL) number() *big.Int { return new(big.Int).SetBytes(b) }

// uncompressedPoint is the first byte of a point that has both its coordinates.
const uncompressedPoint = 4

func parseJWK(data []byte) (any, error) {
	var key jwk
	if err := json.Unmarshal(data, &key); err != nil {
		return nil, errors.New("its members must be strings of base64url")
	}
	switch key.Type {
	case "RSA":
		return key.rsaKey()
	case "EC":
		return key.curveKey(slices.Concat([]byte{uncompressedPoint}, key.X, key.Y))
	case "OKP":
		return key.curveKey(key.X)
	}
	return nil, fmt.Errorf(`its "kty" is %.20q, and not RSA, EC or OKP`, key.Type)
}

func (k jwk) rsaKey() (any, error) {
	exponent := k.E.number()
	if exponent.BitLen() < 2 || exponent.BitLen() > 31 {
		return nil, errors.New(`its "e" is missing or too large`)
	}
	public := rsa.PublicKey{N: k.N.number(), E: int(exponent.Int64())}
	if k.D == nil {
		return &public, nil
	}
	private := &rsa.PrivateKey{PublicKey: public, D: k.D.number(), Primes: []*big.Int{k.P.number(), k.Q.number()}}
	if err := checkPrivateRSASize(public.N, private.D, private.Primes[0], private.Primes[1]); err != nil {
		return nil, err
	}
	private.Precompute()
	return private, private.Validate()
}

func (k jwk) curveKey(point []byte) (any, error) {
	if k.D == nil {
		return parseRawPublicKey(k.Curve, point)
	}
	private, err := parseRawPrivateKey(k.Curve, k.D)
	if err != nil {
		return nil, err
	}
	derived, err := rawPublicKey(pairOf(private).public)
	if err == nil && !bytes.Equal(derived, point) {
		err = errors.New("its public part is not that of its private part")
	}
	return private, err
}

func parseRawPrivateKey(curveName string, data []byte) (any, error) {
	switch curveName {
	case "X25519":
		return ecdh.X25519().NewPrivateKey(data)
	case "Ed25519":
		if len(data) != ed25519.SeedSize {
			return nil, errors.New("an Ed25519 key has 32 bytes")
		}
		return ed25519.NewKeyFromSeed(data), nil
	}
	curve, err := findCurve(curveName)
	if err != nil {
		return nil, err
	}
	return ecdsa.ParseRawPrivateKey(curve, data)
}

func (k keyPair) toJWK() (key jwk, err error) {
	switch public := k.public.(type) {
	case *rsa.PublicKey:
		key = jwk{Type: "RSA", N: public.N.Bytes(), E: big.NewInt(int64(public.E)).Bytes()}
	case *ecdsa.PublicKey:
		point, err := public.Bytes()
		if err != nil {
			return key, err
		}
		middle := 1 + len(point)/2
		key = jwk{Type: "EC", Curve: public.Params().Name, X: point[1:middle], Y: point[middle:]}
	case ed25519.PublicKey:
		key = jwk{Type: "OKP", Curve: "Ed25519", X: base64URL(public)}
	case *ecdh.PublicKey:
		key = jwk{Type: "OKP", Curve: "X25519", X: public.Bytes()}
	default:
		return key, errKeyType()
	}
	switch private := k.private.(type) {
	case *rsa.PrivateKey:
		key.D, key.P, key.Q = private.D.Bytes(), private.Primes[0].Bytes(), private.Primes[1].Bytes()
		computed := private.Precomputed
		key.DP, key.DQ, key.QI = computed.Dp.Bytes(), computed.Dq.Bytes(), computed.Qinv.Bytes()
	case *ecdsa.PrivateKey:
		key.D, err = private.Bytes()
	case ed25519.PrivateKey:
		key.D = private.Seed()
	case *ecdh.PrivateKey:
		key.D = private.Bytes()
	}
	return key, err
}
