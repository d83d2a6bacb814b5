// Package reply gives failures and packages the JSON shapes that the command line, REST and MCP share.
package reply

import "github.com/grotto-run/grotto/abi"

// A Failure is an error.
type Failure struct {
	OK     bool     `json:"ok"`
	Error  string   `json:"error"`
	Reason abi.Code `json:"error_reason"`
	Hint   string   `json:"hint,omitempty"`
	// Stack has a line for each frame, if a plugin threw the error.
	Stack string `json:"stack,omitempty"`
}

// FailureOf describes an error.
func FailureOf(err error) Failure {
	failure := abi.AsError(err)
	return Failure{Error: failure.Message, Reason: failure.Code, Hint: failure.Hint, Stack: failure.Stack}
}
