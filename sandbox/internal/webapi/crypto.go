package webapi

import (
	"crypto"
	"crypto/hmac"
	"crypto/rand"
	"hash"
	"strings"

	// Each hash registers itself with package crypto.
	_ "crypto/md5"
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha3"
	_ "crypto/sha512"

	"github.com/grotto-run/grotto/internal/hostfn"
)

const (
	// maxRandomBytes is Web Crypto's limit for one request.
	maxRandomBytes = 64 << 10
	// maxKeyBytes bounds an HMAC key, which is hashed in one step.
	maxKeyBytes = 1 << 20
)

// watched shows a function's arguments to the call's owner, if that is a [hostfn.CryptoWatcher].
func watched(function hostfn.Func) hostfn.Func {
	return func(call hostfn.Call, args hostfn.Args) (any, error) {
		if watcher, ok := call.Owner().(hostfn.CryptoWatcher); ok {
			// The first argument names an algorithm or a format.
			for index := 1; index < len(args); index++ {
				watcher.WatchCrypto(args.Bytes(index))
			}
		}
		return function(call, args)
	}
}

// cryptoRandom(size) returns random bytes.
func cryptoRandom(_ hostfn.Call, args hostfn.Args) (any, error) {
	size := args.Int(0)
	if size < 0 || size > maxRandomBytes {
		const rule = "%d random bytes were requested, and the limit is %d"
		return nil, hostfn.Throw("QuotaExceededError", rule, size, maxRandomBytes)
	}
	data := make([]byte, size)
	rand.Read(data)
	return data, nil
}

// cryptoDigest(algorithm, bytes) returns a hash.
func cryptoDigest(call hostfn.Call, args hostfn.Args) (any, error) {
	algorithm, err := findHash(args.String(0))
	if err != nil {
		return nil, err
	}
	return sum(call, algorithm.New(), args.Bytes(1))
}

// cryptoHMAC(algorithm, key, bytes) returns an HMAC.
func cryptoHMAC(call hostfn.Call, args hostfn.Args) (any, error) {
	algorithm, err := findHash(args.String(0))
	if err != nil {
		return nil, err
	}
	key := args.Bytes(1)
	if len(key) > maxKeyBytes {
		return nil, hostfn.Throw("RangeError", "An HMAC key may have at most %d bytes", maxKeyBytes)
	}
	return sum(call, hmac.New(algorithm.New, key), args.Bytes(2))
}

func sum(call hostfn.Call, digest hash.Hash, data []byte) ([]byte, error) {
	err := eachChunk(call, data, func(chunk []byte) { digest.Write(chunk) })
	return digest.Sum(nil), err
}

// findHash takes both Node's names and Web Crypto's.
func findHash(name string) (crypto.Hash, error) {
	switch strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(name[:min(len(name), 40)]), "-", ""), "rsa") {
	case "md5":
		return crypto.MD5, nil
	case "sha1":
		return crypto.SHA1, nil
	case "sha224":
		return crypto.SHA224, nil
	case "sha256":
		return crypto.SHA256, nil
	case "sha384":
		return crypto.SHA384, nil
	case "sha512":
		return crypto.SHA512, nil
	case "sha512256":
		return crypto.SHA512_256, nil
	case "sha3256":
		return crypto.SHA3_256, nil
	case "sha3384":
		return crypto.SHA3_384, nil
	case "sha3512":
		return crypto.SHA3_512, nil
	}
	return 0, hostfn.Throw("NotSupportedError", "Unrecognized algorithm name: %.40s", name)
}
