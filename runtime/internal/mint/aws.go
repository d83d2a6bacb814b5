package mint

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"github.com/grotto-run/grotto/abi"
)

// Sign puts Signature Version 4 on a request, and writes its path and query as the signature has them.
func (Minter) Sign(req *http.Request, body []byte, c abi.Credential, now time.Time) error {
	// The signer leaves out each parameter that it cannot read.
	req.URL.RawQuery = strings.ReplaceAll(req.URL.RawQuery, ";", "%3B")
	if _, err := url.ParseQuery(req.URL.RawQuery); err != nil {
		return errors.New("the URL's query has a % that starts no escape")
	}
	sum := sha256.Sum256(body)
	hash := hex.EncodeToString(sum[:])
	// S3 signs a path that is escaped once, and every other service one that is escaped twice.
	isS3 := c.Service == "s3" || strings.HasPrefix(c.Service, "s3-") || c.Service == "s3express"
	if isS3 {
		req.URL.RawPath = escapeSegments(req.URL.EscapedPath())
	}
	const hashHeader = "X-Amz-Content-Sha256"
	if isS3 || c.Service == "aoss" || req.Header.Get(hashHeader) != "" {
		req.Header.Set(hashHeader, hash)
	}
	keys := aws.Credentials{AccessKeyID: c.AccessKeyID, SecretAccessKey: c.SecretAccessKey, SessionToken: c.SessionToken}
	// A signer remembers derived keys by the key's ID alone, so none is shared.
	signer := v4.NewSigner(func(options *v4.SignerOptions) { options.DisableURIPathEscaping = isS3 })
	return signer.SignHTTP(req.Context(), keys, req, hash, c.Service, c.Region, now)
}

// escapeSegments escapes all that AWS does, which is more than a browser does.
func escapeSegments(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		plain, _ := url.PathUnescape(segment) // It came from a parsed URL.
		segments[i] = httpbinding.EscapePath(plain, true)
	}
	return strings.Join(segments, "/")
}
