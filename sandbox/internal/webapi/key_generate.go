package webapi

import (
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"math/big"

	"github.com/grotto-run/grotto/internal/hostfn"
)

// keyGenerate(curve, bits, exponent) describes a new key. With no curve it is an RSA key.
func keyGenerate(call hostfn.Call, args hostfn.Args) (any, error) {
	if err := call.Check(); err != nil {
		return nil, err
	}
	var private any
	var err error
	switch name := args.String(0); name {
	case "":
		private, err = generateRSA(call, args.Int(1), args.Int(2))
	case "Ed25519":
		_, private, err = ed25519.GenerateKey(rand.Reader)
	case "X25519":
		private, err = ecdh.X25519().GenerateKey(rand.Reader)
	default:
		private, err = generateEC(name)
	}
	if err != nil {
		return nil, err
	}
	return pairOf(private).describe()
}

func generateEC(curveName string) (*ecdsa.PrivateKey, error) {
	curve, err := findCurve(curveName)
	if err != nil {
		return nil, err
	}
	return ecdsa.GenerateKey(curve, rand.Reader)
}

// generateRSA is [rsa.GenerateKey], which can take seconds, in a form that stops when the call's budget is spent.
func generateRSA(call hostfn.Call, bits, exponent int) (*rsa.PrivateKey, error) {
	if err := checkRSASize(bits, maxPrivateRSABits); err != nil {
		return nil, err
	}
	if exponent != 3 && exponent != 65537 {
		return nil, hostfn.Throw("OperationError", "The public exponent must be 65537 or 3")
	}
	key := &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: big.NewInt(1), E: exponent}}
	e, totient := big.NewInt(int64(exponent)), big.NewInt(1)
	for _, size := range []int{bits / 2, bits - bits/2} {
		prime, err := findPrime(call, size, e)
		if err != nil {
			return nil, err
		}
		key.Primes = append(key.Primes, prime)
		key.N.Mul(key.N, prime)
		totient.Mul(totient, new(big.Int).Sub(prime, big.NewInt(1)))
	}
	key.D = new(big.Int).ModInverse(e, totient)
	key.Precompute()
	return key, key.Validate()
}

// findPrime returns a random prime p for which p-1 is no multiple of the exponent.
func findPrime(call hostfn.Call, bits int, exponent *big.Int) (*big.Int, error) {
	one := big.NewInt(1)
	limit := new(big.Int).Lsh(one, uint(bits))
	smallFactors := new(big.Int).MulRange(1, 1000)
	for {
		if err := call.Check(); err != nil {
			return nil, err
		}
		candidate, err := rand.Int(rand.Reader, limit)
		if err != nil {
			return nil, err
		}
		// With their two top bits set, two primes have a product of the full size.
		candidate.SetBit(candidate, bits-1, 1).SetBit(candidate, bits-2, 1).SetBit(candidate, 0, 1)
		if new(big.Int).Mod(candidate, exponent).Cmp(one) == 0 {
			continue
		}
		if new(big.Int).GCD(nil, nil, candidate, smallFactors).Cmp(one) == 0 && candidate.ProbablyPrime(0) {
			return candidate, nil
		}
	}
}
