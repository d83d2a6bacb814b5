// Package operator does what the operator of a multi-tenant server asks for.
//
// Each thing is one method of [Operator], with a type for its input and one for its output.
// The operator's API and the grotto tenant command only translate.
package operator

import (
	"cmp"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

// The sizes of a page of any list.
const (
	DefaultPage = 100
	MaxPage     = 1000
)

// An Operator acts for one request or command. Each change is audited under its name.
type Operator struct {
	store *store.Store
	by    store.Author
}

// New returns an operator whose audit records have the actor "operator:" and who.
func New(s *store.Store, who, requestID string) *Operator {
	return &Operator{s, store.Author{Actor: "operator:" + who, RequestID: requestID, IsOperator: true}}
}

// Paging is the part of a list's input that chooses a page.
type Paging struct {
	After string `json:"after,omitzero" jsonschema:"The next of the page before"`
	Limit int    `json:"limit,omitzero" jsonschema:"The most entries, from 1 to 1000 (default 100)"`
}

// Size returns the limit or its default, and fails for one that is out of range.
func (p Paging) Size() (int, error) {
	if p.Limit < 0 || p.Limit > MaxPage {
		return 0, invalid("limit must be from 1 to %d", MaxPage)
	}
	return cmp.Or(p.Limit, DefaultPage), nil
}

func invalid(format string, args ...any) *abi.Error {
	return abi.Errorf(abi.CodeInvalidInput, format, args...)
}

// each returns what describe makes of each value. The result is never nil, so it is a list in JSON.
func each[From, To any](values []From, describe func(From) To) []To {
	described := make([]To, len(values))
	for i, value := range values {
		described[i] = describe(value)
	}
	return described
}
