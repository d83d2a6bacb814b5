package webapi

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash"
	"strings"

	"github.com/grotto-run/grotto/internal/hostfn"
)

const (
	// maxRandomBytes is Web Crypto's limit for one request.
	maxRandomBytes = 64 << 10
	// maxKeyBytes bounds an HMAC key, which is hashed in one step.
	maxKeyBytes = 1 << 20
)

// cryptoRandom(size) returns random bytes.
func cryptoRandom(_ hostfn.Call, args hostfn.Args) (any, error) {
	size := args.Int(0)
	if size < 0 || size > maxRandomBytes {
		return nil, hostfn.Throw("QuotaExceededError", "%d random bytes were requested, and the limit is %d", size, maxRandomBytes)
	}
	data := make([]byte, size)
	rand.Read(data)
	return data, nil
}

// cryptoDigest(algorithm, bytes) returns a hash.
func cryptoDigest(call hostfn.Call, args hostfn.Args) (any, error) {
	newHash, err := findHash(args.String(0))
	if err != nil {
		return nil, err
	}
	return sum(call, newHash(), args.Bytes(1))
}

// cryptoHMAC(algorithm, key, bytes) returns an HMAC.
func cryptoHMAC(call hostfn.Call, args hostfn.Args) (any, error) {
	newHash, err := findHash(args.String(0))
	if err != nil {
		return nil, err
	}
	key := args.Bytes(1)
	if len(key) > maxKeyBytes {
		return nil, hostfn.Throw("RangeError", "An HMAC key may have at most %d bytes", maxKeyBytes)
	}
	return sum(call, hmac.New(newHash, key), args.Bytes(2))
}

func sum(call hostfn.Call, digest hash.Hash, data []byte) ([]byte, error) {
	err := eachChunk(call, data, func(chunk []byte) { digest.Write(chunk) })
	return digest.Sum(nil), err
}

// findHash takes both Node's names and Web Crypto's.
func findHash(name string) (func() hash.Hash, error) {
	switch strings.ToLower(strings.Replace(name, "-", "", 1)) {
	case "md5":
		return md5.New, nil
	case "sha1":
		return sha1.New, nil
	case "sha224":
		return sha256.New224, nil
	case "sha256":
		return sha256.New, nil
	case "sha384":
		return sha512.New384, nil
	case "sha512":
		return sha512.New, nil
	}
	return nil, hostfn.Throw("NotSupportedError", "Unrecognized algorithm name: %.40s", name)
}
