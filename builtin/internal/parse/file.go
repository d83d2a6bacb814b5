package parse

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/content/page"
)

// readFile reads a saved document of any format. With [abi.FormatHTML], HTML is only decoded.
func readFile(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
	file := in.File
	document, err := page.Decode(ctx, file.Data, file.MediaType, in.Read.Pages)
	if err != nil {
		return abi.Output{}, err
	}
	for _, warning := range document.Warnings {
		host.Warn(warning)
	}
	// A fragment of HTML on standard input has nothing but its tags to show what it is.
	isFragment := file.MediaType == "" && !document.IsMarkdown && strings.Contains(document.Text, "</") &&
		!jsontext.Value(file.Data).IsValid(jsontext.AllowDuplicateNames(true))
	if (document.IsHTML || isFragment) && in.Format != abi.FormatHTML {
		in.File, in.Content = nil, document.Text
		return run(ctx, host, in)
	}
	if in.Read.Selector != "" {
		return abi.Output{}, abi.Errorf(abi.CodeInvalidInput, "a selector needs HTML, and the file is not that")
	}
	return abi.Output{Text: document.Text, Page: page.FromText(document, in.URL)}, nil
}
