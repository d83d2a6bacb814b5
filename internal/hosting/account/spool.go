package account

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

const (
	// spoolMemoryBytes is how much of an upload is held in memory as it arrives. Most need no more.
	spoolMemoryBytes = 256 << 10
	// maxSpoolBytes bounds the disk that all uploads take together as they arrive.
	maxSpoolBytes = 2 << 30
)

// spoolSpace counts the bytes that spools have on disk.
type spoolSpace struct{ used atomic.Int64 }

// A spool keeps an upload until all of it has come, so that a slow client holds little memory and no slot.
type spool struct {
	space *spoolSpace
	head  []byte
	// file holds the rest, if there is any. It has no name, so it is gone even if the server is killed.
	file      *os.File
	fileBytes int64
}

// receive reads all of a body. Unless it fails, the caller must close the spool.
func (space *spoolSpace) receive(body io.Reader) (*spool, error) {
	head, err := io.ReadAll(io.LimitReader(body, spoolMemoryBytes))
	s := &spool{space: space, head: head}
	if err == nil && len(head) == spoolMemoryBytes {
		err = s.receiveRest(body)
	}
	if _, isDiskFault := errors.AsType[*fs.PathError](err); isDiskFault {
		err = abi.Errorf(store.CodeUnavailable, "an upload cannot be kept on disk: %w", err)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *spool) receiveRest(body io.Reader) (err error) {
	if s.file, err = os.CreateTemp("", "grotto-upload-*"); err != nil {
		return err
	}
	_ = os.Remove(s.file.Name()) // Windows refuses while the file is open, so close tries again.
	_, err = io.Copy(s, body)
	return err
}

// Write appends to the file, within the space that all spools share.
func (s *spool) Write(data []byte) (int, error) {
	s.fileBytes += int64(len(data))
	if s.space.used.Add(int64(len(data))) > maxSpoolBytes {
		return 0, abi.Errorf(abi.CodeOverloaded, "too many large uploads are arriving at once").WithHint("try again")
	}
	return s.file.Write(data)
}

// bytes returns the whole upload.
func (s *spool) bytes() ([]byte, error) {
	if s.file == nil {
		return s.head, nil
	}
	whole := bytes.NewBuffer(slices.Grow(s.head, int(s.fileBytes)+bytes.MinRead))
	_, err := whole.ReadFrom(io.NewSectionReader(s.file, 0, s.fileBytes))
	return whole.Bytes(), err
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name())
		s.space.used.Add(-s.fileBytes)
	}
}
