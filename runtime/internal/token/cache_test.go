package token

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// counting returns a request whose tokens last an hour, and are numbered.
func counting() (Request, *int) {
	count := new(int)
	return Request{Mint: func(string) (Minted, error) {
		*count++
		return Minted{Access: fmt.Sprint(*count), Expiry: time.Now().Add(time.Hour)}, nil
	}}, count
}

func get(t *testing.T, cache *Cache, request Request) *Token {
	t.Helper()
	token, err := cache.Get(t.Context(), request)
	testenv.OK(t, err)
	return token
}

func TestTokenIsRenewedBeforeItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := NewCache(new(MemoryStore))
		request, _ := counting()
		for _, step := range []struct {
			wait time.Duration
			want string
		}{{0, "[1]"}, {58 * time.Minute, "[1]"}, {90 * time.Second, "[2 1]"}, {10 * time.Minute, "[2]"}} {
			time.Sleep(step.wait)
			testenv.Equal(t, fmt.Sprint(get(t, cache, request).Values()), step.want)
		}
	})
}

// A plugin that could push a valid token off the list could then read its host's echo of it.
func TestRejectionsLeaveNoValidTokenUnredacted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := NewCache(new(MemoryStore))
		request, count := counting()
		for range 25 {
			token := get(t, cache, request)
			testenv.Equal(t, len(token.Values()), *count)
			request.Rejected = token.Access
			time.Sleep(2 * time.Minute)
		}
		testenv.Equal(t, *count, maxEarlier+1)
	})
}

func TestThoseWhoWaitShareAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, count := NewCache(new(MemoryStore)), 0
		refused := errors.New("refused")
		request := Request{Mint: func(string) (Minted, error) {
			count++
			time.Sleep(time.Second)
			return Minted{}, refused
		}}
		for round := range 2 {
			var calls sync.WaitGroup
			for range 50 {
				calls.Go(func() {
					_, err := cache.Get(t.Context(), request)
					testenv.Equal(t, err, refused)
				})
			}
			calls.Wait()
			testenv.Equal(t, count, round+1)
		}
	})
}

type readOnlyStore struct{ MemoryStore }

func (*readOnlyStore) Update(context.Context, abi.TokenKey, func([]byte) ([]byte, error)) error {
	return errors.New("read-only")
}

func TestOnlyARefreshTokenNeedsTheStore(t *testing.T) {
	request, count := counting()
	testenv.Equal(t, get(t, NewCache(new(readOnlyStore)), request).Access, "1")
	request.Rotates = true
	_, err := NewCache(new(readOnlyStore)).Get(t.Context(), request)
	testenv.Fails(t, err, abi.CodeInternal, "cannot be stored: read-only")
	testenv.Equal(t, *count, 1)
}
