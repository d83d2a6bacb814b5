// Package source gets a package's files from a git repository or a folder. It
// reads the blobs of one commit and runs nothing: no git, hook, filter or script.
package source

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/base/child"
	"github.com/grotto-run/grotto/internal/pack"
)

const maxTime = 3 * time.Minute

// A Source is where a package comes from.
type Source struct {
	// Location is a git URL or the path of a folder.
	Location string
	// Ref is a branch, a tag or a commit, and Path a folder inside the source. Each may be empty.
	Ref, Path string
	// Commit, if set, is the commit to take, whatever Ref names now.
	Commit string
}

// Fetched is a package as it was found.
type Fetched struct {
	Files  pack.Files
	Commit string
	// Skipped names the links and submodules, which are left out.
	Skipped []string
}

func invalid(format string, args ...any) *abi.Error {
	return abi.Errorf(abi.CodeInvalidInput, format, args...)
}

// isSCP reports whether a location is of the form user@host:path.
func isSCP(location string) bool {
	host, _, found := strings.Cut(location, ":")
	return found && strings.Contains(host, "@") && !strings.ContainsAny(host, `/\`)
}

// Parse checks a source, and makes a folder's path absolute.
func Parse(location, ref, subfolder string) (Source, error) {
	s := Source{Location: location, Ref: ref}
	if s.Path = path.Clean(filepath.ToSlash(subfolder)); s.Path == "." {
		s.Path = ""
	}
	scheme, _, hasScheme := strings.Cut(location, "://")
	switch {
	case strings.HasPrefix(location, "-") || strings.HasPrefix(ref, "-") || strings.Contains(location, "@-") || strings.Contains(location, "://-"):
		return s, invalid("a source, its host and its ref may not start with a dash")
	case s.Path != "" && !filepath.IsLocal(s.Path):
		return s, invalid("the path %q is not inside the source", subfolder)
	case hasScheme && scheme != "https" && scheme != "ssh" && scheme != "file", strings.Contains(scheme, "::"):
		return s, invalid("packages are not installed over %.20q", scheme).WithHint("use an https, ssh or file URL, or a folder")
	case hasScheme:
		if _, err := url.Parse(location); err != nil {
			return s, invalid("the source is not a valid URL")
		}
	case !isSCP(location):
		if info, err := os.Stat(location); err != nil || !info.IsDir() {
			return s, abi.Errorf(abi.CodeNotFound, "%s is neither a folder nor a git URL", location).WithHint("a git URL starts with https://, ssh://, file:// or git@")
		}
		var err error
		s.Location, err = filepath.Abs(location)
		return s, err
	}
	return s, nil
}

// IsFolder reports whether the source is a folder's files as they stand, and not a commit.
func (s Source) IsFolder() bool {
	_, notBare := os.Stat(filepath.Join(s.Location, "objects", "pack"))
	return filepath.IsAbs(s.Location) && s.Ref == "" && s.Commit == "" && notBare != nil
}

// Public returns the location without a password or token.
func (s Source) Public() string {
	if parsed, err := url.Parse(s.Location); err == nil && parsed.User != nil {
		if parsed.User = url.User(parsed.User.Username()); parsed.Scheme == "https" {
			parsed.User = nil
		}
		return parsed.String()
	}
	return s.Location
}

// Name returns the last part of the source, without .git.
func (s Source) Name() string {
	whole := strings.TrimSuffix(strings.TrimRight(filepath.ToSlash(s.Location)+"/"+s.Path, "/"), "/.git")
	return strings.TrimSuffix(whole[strings.LastIndexAny(whole, "/:")+1:], ".git")
}

var job child.Job[request, response]

// A hostile repository can unpack to any size, so it is read in a child process.
func init() { job = child.Define("git", serve) }

// Fetch returns a source's files. Of the config it uses the proxy and the certificates.
func Fetch(ctx context.Context, s Source, config abi.Config) (fetched Fetched, err error) {
	if s.IsFolder() {
		fetched.Files, err = pack.Read(filepath.Join(s.Location, s.Path))
	} else {
		work := request{Source: s, Proxy: config.Proxy, CAFile: config.CAFile, Environment: map[string]string{}}
		for _, name := range []string{"HOME", "USER", "USERPROFILE", "SYSTEMROOT", "SSH_AUTH_SOCK", "SSH_KNOWN_HOSTS", "SSL_CERT_FILE", "SSL_CERT_DIR"} {
			work.Environment[name] = os.Getenv(name)
		}
		var reply response
		reply, _, err = job.Run(ctx, work, maxTime, abi.Errorf(abi.CodeTimeout, "it took more than %v", maxTime))
		if fetched = reply.Fetched; reply.Message != "" {
			err = &abi.Error{Code: reply.Code, Message: strings.ReplaceAll(reply.Message, s.Location, s.Public()), Hint: reply.Hint}
		}
	}
	if err == nil {
		err = pack.CheckPaths(fetched.Files)
	}
	if err != nil {
		return Fetched{}, fmt.Errorf("reading %s: %w", s.Public(), err)
	}
	return fetched, nil
}
