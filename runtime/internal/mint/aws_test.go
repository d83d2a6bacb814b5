package mint

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
)

// The cases are from the Signature Version 4 test suite of Amazon Web Services, and from the examples in its S3 reference.
func TestSignMatchesPublishedVectors(t *testing.T) {
	suite := abi.Credential{
		Region: "us-east-1", Service: "service", AccessKeyID: "AKIDEXAMPLE", SecretAccessKey: "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY",
	}
	s3 := abi.Credential{
		Region: "us-east-1", Service: "s3", AccessKeyID: "AKIAIOSFODNN7EXAMPLE",
		SecretAccessKey: "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
	}
	times := map[string]time.Time{
		suite.Service: time.Date(2015, 8, 30, 12, 36, 0, 0, time.UTC),
		s3.Service:    time.Date(2013, 5, 24, 0, 0, 0, 0, time.UTC),
	}
	for _, c := range []struct {
		credential         abi.Credential
		request, signature string
	}{
		{suite, "GET https://example.amazonaws.com/", "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31"},
		{suite, "POST https://example.amazonaws.com/", "5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b"},
		{suite, "GET https://example.amazonaws.com/?Param2=value2&Param1=value1",
			"b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500"},
		{s3, "GET https://examplebucket.s3.amazonaws.com/?lifecycle", "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"},
		{s3, "GET https://examplebucket.s3.amazonaws.com/?max-keys=2&prefix=J",
			"34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"},
	} {
		method, url, _ := strings.Cut(c.request, " ")
		req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
		testenv.OK(t, err)
		testenv.OK(t, Minter{}.Sign(req, nil, c.credential, times[c.credential.Service]))
		testenv.Holds(t, req.Header.Get("Authorization"), "Signature="+c.signature)
	}
}
