package webapi

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"slices"

	"github.com/grotto-run/grotto/internal/hostfn"
)

const (
	// maxGCMBytes bounds a message, which GCM takes in one step.
	maxGCMBytes = 16 << 20
	// The sizes of GCM's usual nonce and its full tag.
	gcmNonceBytes = 12
	gcmTagBytes   = 16
)

type aesOptions struct {
	// Mode is gcm, ctr, or cbc or ecb with no padding. The mode gcm-stream is gcm with no tag.
	Mode    string `json:"mode"`
	Decrypt bool   `json:"decrypt"`
	IV      []byte `json:"iv"`
	// TagBytes is for gcm.
	TagBytes int `json:"tagBytes"`
	// Offset is how many bytes of a ctr or gcm-stream message came before.
	Offset uint32 `json:"offset"`
}

// cipherAES(options, key, bytes, additionalData) encrypts or decrypts.
func cipherAES(call hostfn.Call, args hostfn.Args) (any, error) {
	options, err := readOptions[aesOptions](args.String(0))
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(args.Bytes(1))
	if err != nil {
		return nil, hostfn.Throw("DataError", "An AES key has 16, 24 or 32 bytes")
	}
	if err := call.Check(); err != nil {
		return nil, err
	}
	// The bytes are the host's own copy, so the result can take their place.
	data := args.Bytes(2)
	if options.Mode == "gcm" {
		return holding(call, len(data), func() (any, error) { return options.runGCM(block, data, args.Bytes(3)) })
	}
	transform, err := options.transformer(block, len(data))
	if err != nil {
		return nil, operationFailed(err)
	}
	return data, eachChunk(call, data, func(chunk []byte) { transform(chunk, chunk) })
}

func (o aesOptions) runGCM(block cipher.Block, data, additional []byte) ([]byte, error) {
	if len(data)+len(additional) > maxGCMBytes+gcmTagBytes {
		return nil, hostfn.Throw("OperationError", "AES-GCM takes a message of at most %d MiB", maxGCMBytes>>20)
	}
	var gcm cipher.AEAD
	var err error
	switch {
	case o.TagBytes == gcmTagBytes:
		gcm, err = cipher.NewGCMWithNonceSize(block, len(o.IV))
	case len(o.IV) == gcmNonceBytes && o.TagBytes >= 12:
		gcm, err = cipher.NewGCMWithTagSize(block, o.TagBytes)
	default:
		const missing = "AES-GCM with a tag of %d bytes and an IV of %d is not available in grotto: use a tag of 16"
		return nil, hostfn.Throw("NotSupportedError", missing, o.TagBytes, len(o.IV))
	}
	if err != nil {
		return nil, operationFailed(err)
	}
	if !o.Decrypt {
		return gcm.Seal(nil, o.IV, data, additional), nil
	}
	plain, err := gcm.Open([]byte{}, o.IV, data, additional)
	if err != nil {
		return nil, operationFailed(errors.New("the key is wrong, or the message was changed"))
	}
	return plain, nil
}

// transformer returns the function that works through a message of a size, for each mode but gcm.
func (o aesOptions) transformer(block cipher.Block, size int) (func(to, from []byte), error) {
	switch {
	case o.Mode == "gcm-stream":
		gcm, err := cipher.NewGCMWithNonceSize(block, len(o.IV))
		if err != nil {
			return nil, err
		}
		// Sealing zeros gives the first block of the key stream, which is the first counter encrypted.
		counter := gcm.Seal(nil, o.IV, make([]byte, aes.BlockSize), nil)[:aes.BlockSize]
		block.Decrypt(counter, counter)
		return keyStream(block, counter, o.Offset).XORKeyStream, nil
	case o.Mode != "ecb" && len(o.IV) != aes.BlockSize:
		return nil, errors.New("the IV must have 16 bytes")
	case o.Mode == "ctr":
		return keyStream(block, o.IV, o.Offset).XORKeyStream, nil
	case size%aes.BlockSize != 0:
		return nil, errors.New("the message is not a whole number of blocks")
	case o.Mode == "cbc" && o.Decrypt:
		return cipher.NewCBCDecrypter(block, o.IV).CryptBlocks, nil
	case o.Mode == "cbc":
		return cipher.NewCBCEncrypter(block, o.IV).CryptBlocks, nil
	case o.Mode == "ecb" && o.Decrypt:
		return eachBlock(block.Decrypt), nil
	case o.Mode == "ecb":
		return eachBlock(block.Encrypt), nil
	}
	return nil, errors.New("the mode is unknown")
}

func eachBlock(transform func(to, from []byte)) func(to, from []byte) {
	return func(to, from []byte) {
		for start := 0; start < len(from); start += aes.BlockSize {
			transform(to[start:], from[start:])
		}
	}
}

// keyStream returns the stream of CTR mode, from an offset on.
func keyStream(block cipher.Block, first []byte, offset uint32) cipher.Stream {
	counter := slices.Clone(first)
	carry := offset / aes.BlockSize
	for i := len(counter) - 1; i >= 0; i-- {
		carry += uint32(counter[i])
		counter[i] = byte(carry)
		carry >>= 8
	}
	stream := cipher.NewCTR(block, counter)
	skipped := make([]byte, offset%aes.BlockSize)
	stream.XORKeyStream(skipped, skipped)
	return stream
}
