package results

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// UnmarshalLoosely decodes JSON that a service or a plugin wrote. Names match in any case, and a
// value of the wrong type is left out, at no cost to the others. It fails only if data is not JSON.
func UnmarshalLoosely(data []byte, into any) error {
	err := json.Unmarshal(data, into,
		json.MatchCaseInsensitiveNames(true),
		jsonv1.MatchCaseSensitiveDelimiter(true),
		jsonv1.ReportErrorsWithLegacySemantics(true), // This is what goes on past a wrong type.
		jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
	if _, isWrongType := errors.AsType[*jsonv1.UnmarshalTypeError](err); isWrongType {
		return nil
	}
	return err
}
