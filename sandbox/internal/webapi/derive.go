package webapi

import (
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/subtle"
	"encoding/binary"

	"github.com/grotto-run/grotto/internal/hostfn"
)

const (
	maxDerivedBytes = 16 << 10
	maxIterations   = 10_000_000
	// iterationsPerCheck is about half a millisecond of work.
	iterationsPerCheck = 512
)

type deriveOptions struct {
	Hash  string `json:"hash"`
	Bytes int    `json:"bytes"`
	Salt  []byte `json:"salt"`
	// Iterations is for PBKDF2, and Info for HKDF.
	Iterations int    `json:"iterations"`
	Info       []byte `json:"info"`
}

// readDerivation reads the arguments (options, secret).
func readDerivation(call hostfn.Call, args hostfn.Args) (options deriveOptions, secret []byte, err error) {
	options, err = readOptions[deriveOptions](args.String(0))
	secret = args.Bytes(1)
	switch {
	case err != nil:
	case options.Bytes < 0 || options.Bytes > maxDerivedBytes:
		err = hostfn.Throw("OperationError", "At most %d bytes can be derived", maxDerivedBytes)
	case len(secret) > maxKeyBytes:
		err = hostfn.Throw("OperationError", "A secret may have at most %d bytes", maxKeyBytes)
	default:
		err = call.Check()
	}
	return options, secret, err
}

// deriveHKDF(options, secret) returns derived bytes.
func deriveHKDF(call hostfn.Call, args hostfn.Args) (any, error) {
	options, secret, err := readDerivation(call, args)
	if err != nil {
		return nil, err
	}
	hash, err := findHash(options.Hash)
	if err != nil {
		return nil, err
	}
	// It is hashed again for each block of the result.
	const maxInfoBytes = 1024
	if len(options.Info) > maxInfoBytes {
		return nil, hostfn.Throw("OperationError", "HKDF's info may have at most %d bytes", maxInfoBytes)
	}
	derived, err := hkdf.Key(hash.New, secret, options.Salt, string(options.Info), options.Bytes)
	if err != nil {
		return nil, operationFailed(err)
	}
	return derived, nil
}

// derivePBKDF2(options, password) returns derived bytes. It follows RFC 8018 itself,
// because package pbkdf2 cannot stop when the call's budget is spent.
func derivePBKDF2(call hostfn.Call, args hostfn.Args) (any, error) {
	options, password, err := readDerivation(call, args)
	if err != nil {
		return nil, err
	}
	hash, err := findHash(options.Hash)
	if err != nil {
		return nil, err
	}
	if options.Iterations < 1 || options.Iterations > maxIterations {
		const rule = "PBKDF2 was asked for %d iterations, and takes from 1 to %d"
		return nil, hostfn.Throw("OperationError", rule, options.Iterations, maxIterations)
	}
	mac := hmac.New(hash.New, password)
	derived := []byte{}
	for index := uint32(1); len(derived) < options.Bytes; index++ {
		block := make([]byte, mac.Size())
		previous := binary.BigEndian.AppendUint32(append([]byte{}, options.Salt...), index)
		for iteration := range options.Iterations {
			if iteration%iterationsPerCheck == 0 {
				if err := call.Check(); err != nil {
					return nil, err
				}
			}
			mac.Reset()
			mac.Write(previous)
			previous = mac.Sum(previous[:0])
			subtle.XORBytes(block, block, previous)
		}
		derived = append(derived, block...)
	}
	return derived[:options.Bytes], nil
}
