package webapi

import (
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/grotto-run/grotto/internal/hostfn"
)

// The host keeps no keys. The guest holds each as DER, in PKCS #8 or SPKI form, and passes it to each function.
// So a key that a package imports as it loads is part of its snapshot.

// An RSA operation cannot be interrupted. These limits keep each to a few milliseconds.
const (
	minRSABits        = 1024
	maxPrivateRSABits = 4096
	maxPublicRSABits  = 8192
	// maxPrimeBits allows the two primes of a key to differ somewhat in size.
	maxPrimeBits = maxPrivateRSABits * 9 / 16
	// maxEncodedKeyBytes bounds a key or a certificate in any format.
	maxEncodedKeyBytes = 16 << 10
)

// A keyPair is a public key, and its private key if that is known.
type keyPair struct {
	public  crypto.PublicKey
	private crypto.PrivateKey
}

// A keyDescription is all that the guest knows of a key. Its bytes arrive as base64.
type keyDescription struct {
	// Type is rsa, ec, ed25519 or x25519.
	Type     string `json:"type"`
	Bits     int    `json:"bits,omitzero"`
	Exponent int    `json:"exponent,omitzero"`
	Curve    string `json:"curve,omitzero"`
	SPKI     []byte `json:"spki"`
	PKCS8    []byte `json:"pkcs8,omitzero"`
}

// keyImport(format, bytes, curve) describes a key. The curve is for the format "raw".
func keyImport(call hostfn.Call, args hostfn.Args) (any, error) {
	if err := call.Check(); err != nil {
		return nil, err
	}
	key, err := readKey(args.String(0), args.Bytes(1), args.String(2))
	if err != nil {
		return nil, err
	}
	return key.describe()
}

// keyExport(format, key) returns a key as a JWK, or as the bytes of another format.
func keyExport(call hostfn.Call, args hostfn.Args) (any, error) {
	key, err := heldKey(call, args.Bytes(1))
	if err != nil {
		return nil, err
	}
	format := args.String(0)
	if format == "jwk" {
		return key.toJWK()
	}
	switch private := key.private.(type) {
	case *rsa.PrivateKey:
		if format == "pkcs1" {
			return x509.MarshalPKCS1PrivateKey(private), nil
		}
	case *ecdsa.PrivateKey:
		if format == "sec1" {
			return x509.MarshalECPrivateKey(private)
		}
	case nil:
		public, isRSA := key.public.(*rsa.PublicKey)
		if isRSA && format == "pkcs1" {
			return x509.MarshalPKCS1PublicKey(public), nil
		}
		if !isRSA && format == "raw" {
			return rawPublicKey(key.public)
		}
	}
	return nil, hostfn.Throw("NotSupportedError", "This key cannot be exported in the format %.20q", format)
}

// heldKey reads a key that the guest was given in a [keyDescription].
func heldKey(call hostfn.Call, der []byte) (keyPair, error) {
	if err := call.Check(); err != nil {
		return keyPair{}, err
	}
	key, err := readKey("spki", der, "")
	if err != nil {
		return readKey("pkcs8", der, "")
	}
	return key, nil
}

func readKey(format string, data []byte, curve string) (keyPair, error) {
	if len(data) > maxEncodedKeyBytes {
		return keyPair{}, hostfn.Throw("DataError", "A key may have at most %d KiB", maxEncodedKeyBytes>>10)
	}
	parsed, err := parseKey(format, data, curve)
	if err != nil {
		return keyPair{}, hostfn.Throw("DataError", "Invalid key (%.20s): %.200s", format, err)
	}
	key := pairOf(parsed)
	if public, ok := key.public.(*rsa.PublicKey); ok {
		return key, checkRSASize(public.N.BitLen(), maxPublicRSABits)
	}
	return key, nil
}

func pairOf(key any) keyPair {
	if private, ok := key.(interface{ Public() crypto.PublicKey }); ok {
		return keyPair{private.Public(), private}
	}
	return keyPair{public: key}
}

func parseKey(format string, data []byte, curve string) (any, error) {
	switch format {
	case "pem":
		return parsePEM(data)
	case "jwk":
		return parseJWK(data)
	case "raw":
		return parseRawPublicKey(curve, data)
	case "spki":
		return x509.ParsePKIXPublicKey(data)
	case "pkcs1-public":
		return x509.ParsePKCS1PublicKey(data)
	case "sec1":
		return x509.ParseECPrivateKey(data)
	case "pkcs1":
		if err := checkPKCS1Size(data); err != nil {
			return nil, err
		}
		return x509.ParsePKCS1PrivateKey(data)
	case "pkcs8":
		return parsePKCS8(data)
	case "certificate":
		certificate, err := x509.ParseCertificate(data)
		if err != nil {
			return nil, err
		}
		return certificate.PublicKey, nil
	}
	return nil, errors.New("the format is unknown")
}

func parsePKCS8(data []byte) (any, error) {
	var wrapper struct {
		Version   int
		Algorithm asn1.RawValue
		Key       []byte
	}
	if _, err := asn1.Unmarshal(data, &wrapper); err != nil {
		return nil, errors.New("it is not a private key in PKCS #8 form")
	}
	if err := checkPKCS1Size(wrapper.Key); err != nil {
		return nil, err
	}
	return x509.ParsePKCS8PrivateKey(data)
}

func parsePEM(data []byte) (any, error) {
	block, rest := pem.Decode(data)
	// OpenSSL writes the curve before an EC key.
	if block != nil && block.Type == "EC PARAMETERS" {
		block, _ = pem.Decode(rest)
	}
	if block == nil {
		return nil, errors.New("it has no whole -----BEGIN block: check that its line breaks were kept")
	}
	if strings.HasPrefix(block.Type, "ENCRYPTED") || block.Headers["DEK-Info"] != "" {
		return nil, errors.New("a key with a passphrase is not available in grotto: decrypt it first")
	}
	format, ok := map[string]string{
		"PRIVATE KEY": "pkcs8", "RSA PRIVATE KEY": "pkcs1", "EC PRIVATE KEY": "sec1",
		"PUBLIC KEY": "spki", "RSA PUBLIC KEY": "pkcs1-public", "CERTIFICATE": "certificate",
	}[block.Type]
	if !ok {
		return nil, fmt.Errorf("a block of the type %.40q is not available in grotto", block.Type)
	}
	return parseKey(format, block.Bytes, "")
}

// checkPKCS1Size refuses a large private RSA key before it is parsed, since parsing computes with its primes.
// It passes data of any other kind.
func checkPKCS1Size(data []byte) error {
	var key struct {
		Version       int
		N, E, D, P, Q *big.Int
	}
	if _, err := asn1.Unmarshal(data, &key); err != nil {
		return nil
	}
	if key.Version != 0 {
		return errors.New("an RSA key of more than two primes is not available in grotto")
	}
	return checkPrivateRSASize(key.N, key.D, key.P, key.Q)
}

func checkPrivateRSASize(n, d, p, q *big.Int) error {
	if err := checkRSASize(n.BitLen(), maxPrivateRSABits); err != nil {
		return err
	}
	if d.BitLen() > n.BitLen() || max(p.BitLen(), q.BitLen()) > maxPrimeBits {
		return errors.New("its private parts are too large for its modulus")
	}
	return nil
}

func checkRSASize(bits, most int) error {
	if bits < minRSABits || bits > most {
		const rule = "The RSA key has %d bits, and must have from %d to %d"
		return hostfn.Throw("OperationError", rule, bits, minRSABits, most)
	}
	return nil
}

func findCurve(name string) (elliptic.Curve, error) {
	switch name {
	case "P-256":
		return elliptic.P256(), nil
	case "P-384":
		return elliptic.P384(), nil
	case "P-521":
		return elliptic.P521(), nil
	}
	const missing = "The curve %.20q is not available in grotto, which has P-256, P-384, P-521, Ed25519 and X25519"
	return nil, hostfn.Throw("NotSupportedError", missing, name)
}

func parseRawPublicKey(curveName string, data []byte) (any, error) {
	switch curveName {
	case "X25519":
		return ecdh.X25519().NewPublicKey(data)
	case "Ed25519":
		if len(data) != ed25519.PublicKeySize {
			return nil, errors.New("an Ed25519 key has 32 bytes")
		}
		return ed25519.PublicKey(data), nil
	}
	curve, err := findCurve(curveName)
	if err != nil {
		return nil, err
	}
	return ecdsa.ParseUncompressedPublicKey(curve, data)
}

func rawPublicKey(key crypto.PublicKey) ([]byte, error) {
	switch key := key.(type) {
	case *ecdsa.PublicKey:
		return key.Bytes()
	case *ecdh.PublicKey:
		return key.Bytes(), nil
	case ed25519.PublicKey:
		return key, nil
	}
	return nil, errKeyType()
}

func errKeyType() error {
	return hostfn.Throw("InvalidAccessError", "The key is of the wrong type for this operation")
}

func (k keyPair) describe() (described keyDescription, err error) {
	switch public := k.public.(type) {
	case *rsa.PublicKey:
		described = keyDescription{Type: "rsa", Bits: public.N.BitLen(), Exponent: public.E}
	case *ecdsa.PublicKey:
		described = keyDescription{Type: "ec", Curve: public.Params().Name}
	case ed25519.PublicKey:
		described = keyDescription{Type: "ed25519", Curve: "Ed25519"}
	case *ecdh.PublicKey:
		described = keyDescription{Type: "x25519", Curve: "X25519"}
	default:
		const missing = "This type of key is not available in grotto, which has RSA, EC, Ed25519 and X25519"
		return described, hostfn.Throw("NotSupportedError", missing)
	}
	described.SPKI, err = x509.MarshalPKIXPublicKey(k.public)
	if err == nil && k.private != nil {
		described.PKCS8, err = x509.MarshalPKCS8PrivateKey(k.private)
	}
	return described, err
}
