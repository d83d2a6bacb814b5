package webapi

import (
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/asn1"
	"math/big"

	"github.com/go-json-experiment/json"

	"github.com/grotto-run/grotto/internal/hostfn"
)

const (
	// maxEd25519Bytes bounds a message, which Ed25519 hashes in one step.
	maxEd25519Bytes = 2 << 20
	// maxOptionsBytes bounds the JSON of a function's options.
	maxOptionsBytes = 1 << 20
)

// signOptions say how a signature is made. Each type of key reads those that concern it.
type signOptions struct {
	Hash string `json:"hash"`
	PSS  bool   `json:"pss"`
	// SaltLength is in bytes, or one of the PSSSaltLength constants of package rsa.
	SaltLength int `json:"saltLength"`
	// DER spells an ECDSA signature as Node does. Otherwise its two numbers stand end to end, as in Web Crypto.
	DER bool `json:"der"`
}

func readOptions[T any](text string) (options T, err error) {
	if len(text) > maxOptionsBytes {
		return options, hostfn.Throw("OperationError", "The options may have at most %d bytes", maxOptionsBytes)
	}
	if err := json.Unmarshal([]byte(text), &options); err != nil {
		return options, hostfn.Throw("TypeError", "Invalid options: %.200s", err)
	}
	return options, nil
}

func operationFailed(cause error) error {
	return hostfn.Throw("OperationError", "The operation failed: %.200s", cause)
}

// A signing is what both making and checking a signature start from.
type signing struct {
	signOptions
	key  keyPair
	hash crypto.Hash
	// signed is the digest of the message, or for Ed25519 the message itself.
	signed []byte
}

// prepareSigning reads the arguments (options, key, message).
func prepareSigning(call hostfn.Call, args hostfn.Args) (s signing, err error) {
	s.signOptions, err = readOptions[signOptions](args.String(0))
	if err != nil {
		return s, err
	}
	s.key, err = heldKey(call, args.Bytes(1))
	if err != nil {
		return s, err
	}
	s.signed = args.Bytes(2)
	if _, ok := s.key.public.(ed25519.PublicKey); ok {
		if len(s.signed) > maxEd25519Bytes {
			return s, hostfn.Throw("OperationError", "Ed25519 takes a message of at most %d MiB", maxEd25519Bytes>>20)
		}
		return s, nil
	}
	if s.SaltLength > maxPublicRSABits/8 {
		return s, hostfn.Throw("OperationError", "The salt is longer than any key")
	}
	s.hash, err = findHash(s.Hash)
	if err != nil {
		return s, err
	}
	s.signed, err = sum(call, s.hash.New(), s.signed)
	return s, err
}

// keySign(options, key, message) returns a signature.
func keySign(call hostfn.Call, args hostfn.Args) (any, error) {
	s, err := prepareSigning(call, args)
	if err != nil {
		return nil, err
	}
	signer, ok := s.key.private.(crypto.Signer)
	if !ok {
		return nil, errKeyType()
	}
	var options crypto.SignerOpts = s.hash
	if _, isRSA := signer.(*rsa.PrivateKey); isRSA && s.PSS {
		options = &rsa.PSSOptions{Hash: s.hash, SaltLength: s.SaltLength}
	}
	signature, err := signer.Sign(rand.Reader, s.signed, options)
	if err != nil {
		return nil, operationFailed(err)
	}
	private, isECDSA := signer.(*ecdsa.PrivateKey)
	if !isECDSA || s.DER {
		return signature, nil
	}
	var numbers struct{ R, S *big.Int }
	if _, err := asn1.Unmarshal(signature, &numbers); err != nil {
		return nil, err
	}
	size := numberBytes(&private.PublicKey)
	return append(numbers.R.FillBytes(make([]byte, size)), numbers.S.FillBytes(make([]byte, size))...), nil
}

func numberBytes(key *ecdsa.PublicKey) int { return (key.Params().BitSize + 7) / 8 }

// keyVerify(options, key, message, signature) reports whether a signature is right.
func keyVerify(call hostfn.Call, args hostfn.Args) (any, error) {
	s, err := prepareSigning(call, args)
	if err != nil {
		return nil, err
	}
	signature := args.Bytes(3)
	switch public := s.key.public.(type) {
	case ed25519.PublicKey:
		return ed25519.Verify(public, s.signed, signature), nil
	case *rsa.PublicKey:
		if s.PSS {
			return rsa.VerifyPSS(public, s.hash, s.signed, signature, &rsa.PSSOptions{SaltLength: s.SaltLength}) == nil, nil
		}
		return rsa.VerifyPKCS1v15(public, s.hash, s.signed, signature) == nil, nil
	case *ecdsa.PublicKey:
		if s.DER {
			return ecdsa.VerifyASN1(public, s.signed, signature), nil
		}
		size := numberBytes(public)
		if len(signature) != 2*size {
			return false, nil
		}
		first, second := new(big.Int).SetBytes(signature[:size]), new(big.Int).SetBytes(signature[size:])
		return ecdsa.Verify(public, s.signed, first, second), nil
	}
	return nil, errKeyType()
}

// keyOAEP(options, key, bytes) encrypts or decrypts with RSA-OAEP.
func keyOAEP(call hostfn.Call, args hostfn.Args) (any, error) {
	options, err := readOptions[struct {
		Hash    string `json:"hash"`
		Label   []byte `json:"label"`
		Decrypt bool   `json:"decrypt"`
	}](args.String(0))
	if err != nil {
		return nil, err
	}
	hash, err := findHash(options.Hash)
	if err != nil {
		return nil, err
	}
	key, err := heldKey(call, args.Bytes(1))
	if err != nil {
		return nil, err
	}
	public, isRSA := key.public.(*rsa.PublicKey)
	private, isPrivate := key.private.(*rsa.PrivateKey)
	var result []byte
	switch {
	case isRSA && !options.Decrypt:
		result, err = rsa.EncryptOAEP(hash.New(), rand.Reader, public, args.Bytes(2), options.Label)
	case isPrivate:
		result, err = rsa.DecryptOAEP(hash.New(), nil, private, args.Bytes(2), options.Label)
	default:
		return nil, errKeyType()
	}
	if err != nil {
		return nil, operationFailed(err)
	}
	return result, nil
}

// keyAgree(privateKey, publicKey) returns the secret that ECDH or X25519 gives both sides.
func keyAgree(call hostfn.Call, args hostfn.Args) (any, error) {
	ours, err := heldKey(call, args.Bytes(0))
	if err != nil {
		return nil, err
	}
	theirs, err := heldKey(call, args.Bytes(1))
	if err != nil {
		return nil, err
	}
	private, public := forAgreement[ecdh.PrivateKey](ours.private), forAgreement[ecdh.PublicKey](theirs.public)
	if private == nil || public == nil {
		return nil, errKeyType()
	}
	secret, err := private.ECDH(public)
	if err != nil {
		return nil, operationFailed(err)
	}
	return secret, nil
}

// forAgreement returns a key in the form of package ecdh, or nil if it has none.
func forAgreement[T ecdh.PrivateKey | ecdh.PublicKey](key any) *T {
	converted, _ := key.(*T)
	if onCurve, ok := key.(interface{ ECDH() (*T, error) }); ok {
		converted, _ = onCurve.ECDH()
	}
	return converted
}
