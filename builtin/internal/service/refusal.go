package service

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/grotto-run/grotto/internal/content/results"
)

// refused returns the error of a reply whose status is not a success.
func (s Service) refused(reply Reply) *Failure {
	problem := fmt.Sprintf("%d %s", reply.Status, http.StatusText(reply.Status))
	if complaint := Complaint(reply.Body); complaint != "" {
		problem += " - " + complaint
	}
	failure := s.Failf(fmt.Sprint("http_", reply.Status), "%s", problem)
	failure.Status = reply.Status

	var details struct {
		// Crawl4AI gives this in place of the cause, which it only logs.
		CorrelationID string `json:"correlation_id"`
	}
	_ = results.UnmarshalLoosely(reply.Body, &details) // The body need not be JSON.
	switch {
	case s.KeyVariable != "" && (reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden):
		failure.Err.Hint = "check " + s.KeyVariable
	case details.CorrelationID != "":
		failure.Err.Message += fmt.Sprintf(" (correlation_id %.64q)", details.CorrelationID)
		failure.Err.Hint = fmt.Sprintf("the log of %s has the cause, under that id", s.Name)
	}
	return failure
}

// Complaint returns the message in the body of an error, in any of the shapes that the services use.
func Complaint(body []byte) string {
	text := string(body)
	var value any
	if results.UnmarshalLoosely(body, &value) == nil {
		if message, found := messageIn(value); found {
			text = message
		}
	}
	if strings.HasPrefix(strings.TrimSpace(text), "<") {
		return "" // It is a page, for a person.
	}
	return strings.Join(strings.Fields(fmt.Sprintf("%.300s", text)), " ")
}

func messageIn(value any) (message string, found bool) {
	if object, isObject := value.(map[string]any); isObject {
		for _, key := range []string{"error_message", "error", "message", "detail", "info"} {
			if object[key] != nil {
				return messageIn(object[key])
			}
		}
	}
	message, found = value.(string)
	return message, found
}
