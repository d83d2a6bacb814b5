package abi

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Secret says where the host may put a variable's value. Its fields describe one
// place, and [SecretAt] makes a secret with more. In JSON, that is a list of places.
type Secret struct {
	// Host is host[:port], or a whole rule with no *, which also names a method or a path.
	Host string `json:"host"`
	// Header is the request header. With no Query or Body, the default is authorization.
	Header string `json:"header,omitempty"`
	// Query is the query parameter, in place of a header.
	Query string `json:"query,omitempty"`
	// Body is the top-level field of a JSON or form body, in place of a header.
	Body string `json:"body,omitempty"`

	// others holds any further places as JSON, so that secrets can be compared.
	others string
}

// secretPlace is one place of a secret, without its methods.
type secretPlace Secret

// SecretAt returns a secret that may go to every place of the given ones.
func SecretAt(secrets ...Secret) Secret {
	var places []secretPlace
	for _, secret := range secrets {
		for _, place := range secret.Places() {
			if !slices.Contains(places, secretPlace(place)) {
				places = append(places, secretPlace(place))
			}
		}
	}
	if len(places) == 0 {
		return Secret{}
	}
	joined := Secret(places[0])
	if len(places) > 1 {
		others, _ := json.Marshal(places[1:], jsontext.AllowInvalidUTF8(true)) // They are only strings.
		joined.others = string(others)
	}
	return joined
}

// Places returns each place that the secret may go, as a secret of its own. There is at least one.
func (s Secret) Places() []Secret {
	places := []Secret{{Host: s.Host, Header: s.Header, Query: s.Query, Body: s.Body}}
	if s.others == "" {
		return places
	}
	var others []secretPlace
	_ = json.Unmarshal([]byte(s.others), &others) // SecretAt wrote it.
	for _, other := range others {
		places = append(places, Secret(other))
	}
	return places
}

// MarshalJSON writes one place as an object, and several as a list.
func (s Secret) MarshalJSON() ([]byte, error) {
	if s.others == "" {
		return json.Marshal(secretPlace(s))
	}
	return json.Marshal(s.Places())
}

// UnmarshalJSON reads one place, or a list of places.
func (s *Secret) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, s, json.MatchCaseInsensitiveNames(true))
}

// UnmarshalJSONFrom is [Secret.UnmarshalJSON] with a decoder's own options, such as that of refusing unknown keys.
func (s *Secret) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		s.others = ""
		return json.UnmarshalDecode(decoder, (*secretPlace)(s))
	}
	var places []secretPlace
	if err := json.UnmarshalDecode(decoder, &places); err != nil {
		return err
	}
	const maxPlaces = 1000 // Joining them takes time that grows with the square of their number.
	if len(places) > maxPlaces {
		return Errorf(CodeInvalidInput, "a secret has more than %d places", maxPlaces)
	}
	secrets := make([]Secret, len(places))
	for i, place := range places {
		secrets[i] = Secret(place)
	}
	*s = SecretAt(secrets...)
	return nil
}
