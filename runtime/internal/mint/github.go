package mint

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime/internal/token"
)

// maxAnswerBytes bounds GitHub's answer, which may list repositories.
const maxAnswerBytes = 1 << 20

// installationToken gets the token of one installation of a GitHub App. The credential's TokenURL is the API's root.
func installationToken(ctx context.Context, client *http.Client, c abi.Credential) (token.Minted, error) {
	req, err := installationRequest(ctx, c)
	if err != nil {
		return token.Minted{}, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return token.Minted{}, err
	}
	defer resp.Body.Close()
	var answer struct {
		Token     string    `json:"token"`
		ExpiresAt time.Time `json:"expires_at"`
		Message   string    `json:"message"`
	}
	err = json.UnmarshalRead(io.LimitReader(resp.Body, maxAnswerBytes), &answer)
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		return token.Minted{}, &token.Rejection{Status: resp.StatusCode, Description: answer.Message}
	case err != nil || answer.Token == "":
		return token.Minted{}, errors.New("its answer holds no token")
	}
	return token.Minted{Access: answer.Token, Expiry: answer.ExpiresAt}, nil
}

func installationRequest(ctx context.Context, c abi.Credential) (*http.Request, error) {
	if _, err := strconv.ParseUint(c.InstallationID, 10, 64); err != nil {
		return nil, &token.KeyError{Field: "installationId", Want: "a number"}
	}
	// GitHub takes the app's client ID as a string, and its app ID as a number.
	claims := jwt.MapClaims{"iss": c.AppID}
	if number, err := strconv.ParseUint(c.AppID, 10, 64); err == nil {
		claims["iss"] = number
	}
	assertion, err := assert(c, claims)
	if err != nil {
		return nil, err
	}
	var narrowing struct {
		Permissions map[string]string `json:"permissions,omitempty"`
	}
	narrowing.Permissions = map[string]string{}
	for _, scope := range c.Scopes {
		name, level, _ := strings.Cut(scope, ":")
		narrowing.Permissions[name] = level
	}
	body, err := json.Marshal(narrowing, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	url := strings.TrimSuffix(c.TokenURL, "/") + "/app/installations/" + c.InstallationID + "/access_tokens"
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+assertion)
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("Content-Type", "application/json")
	return req, nil
}
