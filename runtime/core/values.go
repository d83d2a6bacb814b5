package core

import (
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/grotto-run/grotto/internal/hostfn"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/runtime/internal/schema"
)

// attachmentBytes is charged for each attachment, beside its length.
const attachmentBytes = 128

// valueOptions are those of encoding/json, but that a guest is given an empty list or object for a nil one.
var valueOptions = sync.OnceValue(func() json.Options {
	return json.JoinOptions(jsonv1.DefaultOptionsV1(),
		json.FormatNilSliceAsNull(false), json.FormatNilMapAsNull(false), jsontext.EscapeForHTML(false))
})

// attachments are the bytes that are on their way into or out of one guest. A value crosses as JSON, in which
// a ticket stands for each array of bytes. A ticket is a string: the call's random marker, and then a number.
// It is safe for concurrent use.
type attachments struct {
	mu       sync.Mutex
	marker   string
	count    int
	byTicket map[string]attachment
}

type attachment struct {
	data []byte
	// payer is charged for it, unless it is nil.
	payer meter.Meter
}

func (a *attachments) put(payer meter.Meter, data []byte) (ticket string, err error) {
	if payer != nil {
		if err := payer.Hold(attachmentBytes + len(data)); err != nil {
			return "", err
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byTicket == nil {
		a.marker, a.byTicket = rand.Text(), map[string]attachment{}
	}
	a.count++
	ticket = a.marker + strconv.Itoa(a.count)
	a.byTicket[ticket] = attachment{data, payer}
	return ticket, nil
}

// take removes an attachment, so that one cannot be copied many times over. If payer was charged for it, that ends.
func (a *attachments) take(payer meter.Meter, ticket string) (data []byte, exists bool) {
	a.mu.Lock()
	taken, exists := a.byTicket[ticket]
	delete(a.byTicket, ticket)
	a.mu.Unlock()
	if exists && taken.payer == payer {
		payer.Release(attachmentBytes + len(taken.data))
	}
	return taken.data, exists
}

// markerIn returns the marker if a text holds it, and otherwise "".
func (a *attachments) markerIn(text string) string {
	a.mu.Lock()
	marker := a.marker
	a.mu.Unlock()
	if !strings.Contains(text, marker) {
		return ""
	}
	return marker
}

// encode returns a value as contract.js reads it: as JSON, and if that has tickets, with "@MARKER " before it.
func (a *attachments) encode(payer meter.Meter, value any) (string, error) {
	writeTicket := json.MarshalToFunc(func(encoder *jsontext.Encoder, data []byte) error {
		ticket, err := a.put(payer, data)
		if err != nil {
			return err
		}
		return encoder.WriteToken(jsontext.String(ticket))
	})
	data, err := json.Marshal(value, valueOptions(), json.WithMarshalers(writeTicket))
	text := string(data)
	if marker := a.markerIn(text); marker != "" {
		text = "@" + marker + " " + text
	}
	return text, err
}

// decode reads a guest's JSON into a value. fault says that it does not fit, and err that payer cannot pay for it.
func (a *attachments) decode(payer meter.Meter, text string, into any) (fault, err error) {
	data := []byte(text)
	memory, fault := schema.Measure(data, jsontext.AllowInvalidUTF8(true))
	if fault != nil {
		return fault, nil
	}
	if err := payer.Hold(memory); err != nil {
		return nil, err
	}
	defer payer.Release(memory)
	return json.Unmarshal(data, into, valueOptions(), json.WithUnmarshalers(a.ticketReaders(payer, a.markerIn(text)))), nil
}

// ticketReaders put bytes where a value has a []byte or an any, and refuse them where it has a string.
func (a *attachments) ticketReaders(payer meter.Meter, marker string) *json.Unmarshalers {
	intoBytes := json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, into *[]byte) error {
		var ticket *string
		if err := readPlainly(decoder, &ticket); err == nil && ticket == nil {
			return nil
		} else if err == nil {
			if data, exists := a.take(payer, *ticket); exists {
				*into = data
				return nil
			}
		}
		return errors.New("it must be a Uint8Array or an ArrayBuffer")
	})
	if marker == "" {
		return intoBytes
	}
	intoString := json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, into *string) error {
		err := readPlainly(decoder, into)
		if err == nil && strings.HasPrefix(*into, marker) {
			return errors.New("it must be a string, not bytes")
		}
		return err
	})
	intoAny := json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, into *any) error {
		if decoder.PeekKind() != '"' {
			return errors.ErrUnsupported // This leaves it to the default.
		}
		var text string
		err := readPlainly(decoder, &text)
		*into = text
		if data, exists := a.take(payer, text); exists {
			*into = data
		}
		return err
	})
	return json.JoinUnmarshalers(intoBytes, intoString, intoAny)
}

// readPlainly decodes the next value, with no regard to tickets.
func readPlainly(decoder *jsontext.Decoder, into any) error {
	value, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	return json.Unmarshal(value, into, jsontext.AllowInvalidUTF8(true))
}

// guestPutBytes(bytes) returns a ticket for some bytes.
func guestPutBytes(call hostfn.Call, args hostfn.Args) (any, error) {
	v, err := running(call)
	if err != nil {
		return nil, err
	}
	return v.attachments.put(call, args.Bytes(0))
}

// guestTakeBytes(ticket) returns the bytes of a ticket.
func guestTakeBytes(call hostfn.Call, args hostfn.Args) (any, error) {
	v, err := running(call)
	if err != nil {
		return nil, err
	}
	data, exists := v.attachments.take(call, args.String(0))
	if !exists {
		return nil, hostfn.Throw("TypeError", "there are no such bytes")
	}
	return data, nil
}
