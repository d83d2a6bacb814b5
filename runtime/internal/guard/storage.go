package guard

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/policy"
)

// The limits on storage. Those for a call are for a package with all the calls that it leads to.
const (
	maxStoredKeyBytes   = 512
	maxStoredValueBytes = 4 << 20
	maxStorageReads     = 10_000
	maxStorageWrites    = 2_000
	maxStorageCallBytes = 256 << 20
)

// A storageAllowance is what a call has used of those limits.
type storageAllowance struct{ reads, writes, bytes atomic.Int64 }

// A Write is a plugin's change of one key.
type Write struct {
	Key string
	// Value is JSON, or "" to delete the key.
	Value string
	// TTL is how long the value lasts. With zero it lasts for good, or after an Expected value for as long as that would have.
	TTL time.Duration
	// Expected, if it is not nil, is the value that the key must still have.
	Expected *string
}

// errChanged ends a write whose key no longer has the value that was expected.
var errChanged = abi.Errorf(abi.CodePluginError, "the key has been changed")

// ReadStored returns the JSON under a key of the plugin's storage, or "".
func (s *Scope) ReadStored(ctx context.Context, key string) (string, error) {
	if err := cmp.Or(checkStoredKey(key), s.admitStorage(&s.allowance.storage.reads, maxStorageReads, "reads")); err != nil {
		return "", err
	}
	s.storageReads.Add(1)
	state, err := s.session.store.Get(ctx, s.storageOwner(), key)
	if err != nil {
		return "", err
	}
	if isOpen, err := s.openStorage(state.Seal); !isOpen {
		return "", err
	}
	if found := s.session.tape.Found; found != nil {
		found(key, state.Value)
	}
	return state.Value, s.chargeStorage(len(state.Value))
}

// IsStorageAtHand reports whether a read of one key waits for no network and no writer, as the store itself says.
func (s *Scope) IsStorageAtHand() bool {
	store, says := s.session.store.(interface{ IsAtHand() bool })
	return says && store.IsAtHand()
}

// ListStored returns the keys of the plugin's storage that start with a prefix.
func (s *Scope) ListStored(ctx context.Context, prefix string) ([]string, error) {
	if err := s.admitStorage(&s.allowance.storage.reads, maxStorageReads, "reads"); err != nil || len(prefix) > maxStoredKeyBytes {
		return nil, err
	}
	s.storageReads.Add(1)
	keys, seal, err := s.session.store.List(ctx, s.storageOwner(), prefix)
	if err != nil {
		return nil, err
	}
	if isOpen, err := s.openStorage(seal); !isOpen {
		return nil, err
	}
	if listed := s.session.tape.Listed; listed != nil {
		listed(keys)
	}
	// A row takes the database about as long as this many bytes of a value do.
	const bytesPerRow = 1 << 10
	return keys, s.chargeStorage(len(keys) * bytesPerRow)
}

// WriteStored changes a key of the plugin's storage. It reports false if the key did not have the expected value.
func (s *Scope) WriteStored(ctx context.Context, write Write) (isWritten bool, err error) {
	if err := s.admitWrite(write); err != nil {
		return false, err
	}
	decision, seal := s.chain.WriteStorage(s.session.holdings())
	if !decision.IsAllowed() {
		return false, s.refuseStorage(decision)
	}
	began := time.Now()
	var change abi.StoreChange
	err = s.session.store.Change(ctx, s.storageOwner(), write.Key, func(state abi.Stored) (_ abi.StoreChange, err error) {
		change, err = s.decideChange(write, seal, state)
		return change, err
	})
	if errors.Is(err, errChanged) {
		return false, nil
	}
	record := abi.Record{Event: abi.EventStorage, Action: "set", BytesOut: int64(len(write.Value))}
	record.DurationMs = time.Since(began).Seconds() * 1000
	if write.Value == "" {
		record.Action = "delete"
	}
	if err != nil {
		record.Error = abi.AsError(err).Code
	} else if change.Clear {
		s.Record(abi.Record{Event: abi.EventStorage, Action: "clear", Reason: "the package reaches further than when it stored that"})
	}
	s.Record(record)
	if wrote := s.session.tape.Wrote; wrote != nil && err == nil {
		wrote(write.Key, write.Value)
	}
	return err == nil, err
}

func (s *Scope) admitWrite(write Write) error {
	if err := cmp.Or(checkStoredKey(write.Key), s.admitStorage(&s.allowance.storage.writes, maxStorageWrites, "writes")); err != nil {
		return err
	}
	if len(write.Value) > maxStoredValueBytes {
		const tooLarge = "a stored value may have %d MiB of JSON, and this has %d bytes"
		return abi.Errorf(abi.CodeLimitExceeded, tooLarge, maxStoredValueBytes>>20, len(write.Value)).
			WithHint("split it among several keys")
	}
	return s.chargeStorage(len(write.Value))
}

// decideChange returns what a write does to a key in some state. seal is the one that the write calls for, or "".
func (s *Scope) decideChange(write Write, seal string, state abi.Stored) (abi.StoreChange, error) {
	isOpen, err := s.openStorage(state.Seal)
	if err == nil {
		err = s.chargeStorage(len(state.Value))
	}
	if err != nil {
		return abi.StoreChange{}, err
	}
	if !isOpen {
		state = abi.Stored{}
	}
	if write.Expected != nil && *write.Expected != state.Value {
		return abi.StoreChange{}, errChanged
	}
	state.Value = write.Value
	if seal != "" {
		state.Seal = seal
	}
	switch {
	case write.TTL > 0:
		state.Expires = time.Now().Add(write.TTL)
	case write.Expected == nil:
		state.Expires = time.Time{}
	}
	return abi.StoreChange{Stored: state, Clear: !isOpen, MaxBytes: s.chain.StorageBytes()}, nil
}

func (s *Scope) storageOwner() string { return policy.CalleeOf(s.plugin().PluginInfo).Package }

func checkStoredKey(key string) error {
	if key == "" || len(key) > maxStoredKeyBytes {
		const rule = "a key of storage must have from 1 to %d bytes, and this has %d"
		return abi.Errorf(abi.CodePluginError, rule, maxStoredKeyBytes, len(key))
	}
	return nil
}

// admitStorage fails if the plugin has no storage, or has made all its uses of one sort.
func (s *Scope) admitStorage(uses *atomic.Int64, most int64, sort string) error {
	if decision := s.chain.UseStorage(); !decision.IsAllowed() {
		return s.refuseStorage(decision)
	}
	if uses.Add(1) > most {
		return abi.Errorf(abi.CodeLimitExceeded, "it made more than %d %s of its storage in one call", most, sort)
	}
	return s.chargeStorage(0)
}

func (s *Scope) chargeStorage(bytes int) error {
	if s.allowance.storage.bytes.Add(int64(bytes)) > maxStorageCallBytes {
		return abi.Errorf(abi.CodeLimitExceeded, "it read and wrote more than %d MiB of its storage in one call", maxStorageCallBytes>>20)
	}
	return nil
}

// openStorage reports whether the plugin sees what is in a store that has a seal.
func (s *Scope) openStorage(seal string) (isOpen bool, err error) {
	decision, isOpen := s.chain.OpenStorage(seal)
	if !decision.IsAllowed() {
		return false, s.refuseStorage(decision)
	}
	if !isOpen {
		s.session.warn(s.plugin().Name + ": its storage starts afresh, since it reaches more hosts than when it stored what may be private")
	}
	return isOpen, nil
}

func (s *Scope) refuseStorage(decision policy.Decision) error {
	s.noteMissing(decision.Lacks)
	reason := advice.Denial(decision)
	failure := s.deny(abi.Record{Action: "storage"}, reason)
	failure.Message = "permission denied for storage: " + reason
	return failure
}
