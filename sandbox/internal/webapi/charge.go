package webapi

import (
	"slices"

	"github.com/grotto-run/grotto/internal/hostfn"
)

// chunkBytes is how much input is worked on between checks of the CPU budget.
// It is a multiple of 3 and 4, so that base64 can be split at it.
const chunkBytes = 96 << 10

// eachChunk hands data to work a piece at a time, while the call's budget lasts.
func eachChunk(call hostfn.Call, data []byte, work func(chunk []byte)) error {
	for chunk := range slices.Chunk(data, chunkBytes) {
		if err := call.Check(); err != nil {
			return err
		}
		work(chunk)
	}
	return nil
}

// holding charges the call for bytes of host memory while work runs.
func holding(call hostfn.Call, bytes int, work func() (any, error)) (any, error) {
	if err := call.Hold(bytes); err != nil {
		return nil, err
	}
	defer call.Release(bytes)
	return work()
}
