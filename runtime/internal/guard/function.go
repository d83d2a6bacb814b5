package guard

import (
	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
)

// maxFunctionCalls bounds a package's uses of the host's functions in one call, with its callees'.
const maxFunctionCalls = 10_000

// AdmitFunction fails if the plugin may not call one of the host's functions now.
func (s *Scope) AdmitFunction(name string) error {
	if decision := s.chain.CallFunction(s.session.holdings(), name); !decision.IsAllowed() {
		s.noteMissing(decision.Lacks)
		reason := advice.Denial(decision)
		failure := s.deny(abi.Record{Function: name}, reason)
		failure.Message = "permission denied for the host's function " + name + ": " + reason
		return failure
	}
	switch {
	case s.session.start.DryRun != nil:
		return abi.Errorf(abi.CodePluginError, "a dry run calls none of the host's functions")
	case s.allowance.functionCalls.Add(1) > maxFunctionCalls:
		return abi.Errorf(abi.CodeLimitExceeded, "it called the host's functions more than %d times", maxFunctionCalls)
	}
	return nil
}
