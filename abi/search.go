package abi

import "encoding/json"

// SearchOptions narrow a search. An engine plugin gets them as its options
// argument, under the JSON names.
type SearchOptions struct {
	// MaxResults is the most results wanted. Zero means the default.
	MaxResults int `json:"maxResults,omitempty"`
	// TimeoutMs is how long an engine has to answer.
	TimeoutMs int `json:"timeoutMs,omitempty"`
	// Engines names the engines to ask, in place of the enabled ones.
	Engines []string `json:"-"`
	// Category is general, news, code, docs, papers or images.
	Category string `json:"category,omitempty"`
	// IncludeDomains and ExcludeDomains match a host and its subdomains.
	IncludeDomains []string `json:"includeDomains,omitempty"`
	ExcludeDomains []string `json:"excludeDomains,omitempty"`
	// TimeRange is day, week, month or year.
	TimeRange string `json:"timeRange,omitempty"`
	// FromDate and ToDate are YYYY-MM-DD, both inclusive.
	FromDate string `json:"fromDate,omitempty"`
	ToDate   string `json:"toDate,omitempty"`
	// Language is a BCP 47 tag, such as "de" or "pt-BR".
	Language string `json:"language,omitempty"`
	// Country is an ISO 3166 code, such as "US".
	Country string `json:"country,omitempty"`
}

// A SearchResult is one hit.
type SearchResult struct {
	Title          string  `json:"title"`
	URL            string  `json:"url"`
	Snippet        string  `json:"snippet"`
	RelevanceScore float64 `json:"relevance_score"`
	// PublishedDate is an ISO 8601 date or time.
	PublishedDate string `json:"published_date,omitempty"`
	ImageURL      string `json:"image_url,omitempty"`
	ImageAlt      string `json:"image_alt,omitempty"`
	ThumbnailURL  string `json:"thumbnail_url,omitempty"`
	// Engines names those that found it. Fusion sets it, never an engine.
	Engines []string `json:"engines,omitempty"`
	// Score holds the parts of RelevanceScore. Fusion sets it, never an engine.
	Score *ScoreParts `json:"score_parts,omitempty"`
	// Extra is a JSON object of the other fields that its engine gave, or nil. grotto prints them beside the rest.
	Extra json.RawMessage `json:"-"`
	// Passages are set if the search was asked to read the result, or else FetchFailed
	// says why it could not. No engine sets them.
	Passages    []Passage `json:"passages,omitzero"`
	FetchFailed string    `json:"fetch_failed,omitempty"`
}

// ScoreParts says how a fused result earned its place.
type ScoreParts struct {
	// Fusion is from the ranks that engines gave it, from 0 to 1.
	Fusion float64 `json:"fusion"`
	// Text is how well its words match the query, from 0 to 1.
	Text float64 `json:"text"`
}

// A SearchReport is the results of a search, and how each engine fared. An
// engine sets only Results.
type SearchReport struct {
	Query       string            `json:"query"`
	Results     []SearchResult    `json:"results"`
	EnginesUsed []string          `json:"engines_used"`
	Telemetry   []EngineTelemetry `json:"engine_telemetry"`
	Warnings    []EngineWarning   `json:"engine_warnings"`
	TotalTimeMs int64             `json:"total_time_ms"`
}

// EngineTelemetry is one engine's part in a search.
type EngineTelemetry struct {
	Name        string `json:"name"`
	LatencyMs   int64  `json:"latency_ms"`
	ResultCount int    `json:"result_count"`
	// Outcome is ok, error or skipped.
	Outcome string `json:"outcome"`
	// DedupKept counts its results in the fused list.
	DedupKept int    `json:"dedup_kept"`
	Error     string `json:"error,omitempty"`
	// Reason says why it was skipped.
	Reason              string `json:"reason,omitempty"`
	CooldownRemainingMs int64  `json:"cooldown_remaining_ms,omitempty"`
}

// An EngineWarning says why an engine gave less than it should.
type EngineWarning struct {
	Engine  string `json:"engine"`
	Code    string `json:"code"`
	Message string `json:"message,omitempty"`
	Hint    string `json:"hint,omitempty"`
}
