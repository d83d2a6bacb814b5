package webapi

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"

	"github.com/grotto-run/grotto/internal/hostfn"
)

// maxFormParts bounds the fields and files of a multipart body.
const maxFormParts = 1000

type formPart struct {
	Name string `json:"name"`
	// Filename is nil for a field.
	Filename *string `json:"filename"`
	Type     string  `json:"type"`
	// Content reaches the guest as base64.
	Content []byte `json:"content"`
}

// formDecode(bytes, contentType) returns the parts of a multipart/form-data body.
func formDecode(call hostfn.Call, args hostfn.Args) (any, error) {
	body := args.Bytes(0)
	_, params, err := mime.ParseMediaType(args.String(1))
	if err != nil {
		return nil, badForm(err)
	}
	return holding(call, 3*len(body), func() (any, error) {
		reader := multipart.NewReader(bytes.NewReader(body), params["boundary"])
		parts := []formPart{}
		for len(parts) <= maxFormParts {
			if err := call.Check(); err != nil {
				return nil, err
			}
			part, err := readPart(reader)
			if err == io.EOF { //nolint:errorlint // A body that is cut short gives a wrapped io.EOF.
				return parts, nil
			} else if err != nil {
				return nil, badForm(err)
			}
			parts = append(parts, part)
		}
		return nil, badForm(errors.New("it has too many parts"))
	})
}

func readPart(reader *multipart.Reader) (formPart, error) {
	source, err := reader.NextRawPart()
	if err != nil {
		return formPart{}, err
	}
	_, params, err := mime.ParseMediaType(source.Header.Get("Content-Disposition"))
	if err != nil {
		return formPart{}, err
	}
	part := formPart{Name: params["name"], Type: source.Header.Get("Content-Type")}
	if filename, ok := params["filename"]; ok {
		part.Filename = &filename
	}
	part.Content, err = io.ReadAll(source)
	return part, err
}

func badForm(cause error) error {
	return hostfn.Throw("TypeError", "Failed to parse body as FormData: %.200s", cause)
}
