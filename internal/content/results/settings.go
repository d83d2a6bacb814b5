package results

import (
	"strconv"
	"strings"

	"github.com/grotto-run/grotto/abi"
)

const defaultLimit = 10

// Limit returns how many results are wanted: by the options, or else by Sibyl's variable.
func Limit(options abi.SearchOptions, variable func(string) string) int {
	if options.MaxResults > 0 {
		return options.MaxResults
	}
	limit, err := strconv.Atoi(strings.TrimSpace(variable("SIBYL_SEARCH_RESULTS_LIMIT")))
	if err == nil && limit > 0 {
		return min(limit, MaxPerEngine)
	}
	return defaultLimit
}

// ShowsDescriptions reads Sibyl's variable, which is on until it is set to anything but true.
func ShowsDescriptions(variable func(string) string) bool {
	setting := variable("SIBYL_SHOW_SEARCH_DESCRIPTION")
	return setting == "" || setting == "true"
}

// Report returns the report of a search of one engine.
func Report(query, engine string, list []abi.SearchResult) *abi.SearchReport {
	report := &abi.SearchReport{
		Query: query, Results: list, EnginesUsed: []string{}, Warnings: []abi.EngineWarning{},
		Telemetry: []abi.EngineTelemetry{{Name: engine, ResultCount: len(list), DedupKept: len(list), Outcome: "ok"}},
	}
	if len(list) > 0 {
		report.EnginesUsed = []string{engine}
	}
	return report
}
