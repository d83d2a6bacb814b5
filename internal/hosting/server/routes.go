package server

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/local/auditlog"
	"github.com/grotto-run/grotto/internal/policy"
	"github.com/grotto-run/grotto/internal/reply"
)

const maxAuditPage = 1000

// done is the reply that has nothing more to say.
type done struct {
	OK bool `json:"ok"`
}

func (s *Server) routes() (all []route) {
	document := sync.OnceValues(func() (any, error) { return openAPI(all, s.Version) })
	audit := accountRoute("GET /v1/audit", "List the caller's audit records, newest first", listAudit)
	audit.query = map[string]string{
		"plugin": "Only the records of this plugin or package, and of its callees", "denied": "true for only what was denied",
		"limit": "The most records, from 1 to 1000 (default 100)", "before": "The next of the page before",
	}
	all = []route{
		accountRoute("POST /v1/search", "Search the web", search),
		accountRoute("POST /v1/fetch", "Read a page", fetch),
		accountRoute("POST /v1/parse", "Turn HTML into Markdown", parse),
		accountRoute("POST /v1/ask", "Answer a question from a page", ask),
		accountRoute("POST /v1/call/{plugin}", "Call a plugin with its own arguments", callPlugin),
		accountRoute("GET /v1/plugins", "List the caller's packages, and the built-in plugins", listPackages),
		audit,
		accountRoute("GET /v1/usage", "Show what the caller has used, and its limits", showUsage),
		accountRoute("PUT /v1/plugins/{name}", "Upload a tenant's package, with no grant", putPackage),
		accountRoute("DELETE /v1/plugins/{name}", "Delete a tenant's package", deletePackage),
		accountRoute("POST /v1/plugins/{name}/grant", "Add to a package's grant; {} grants what its manifest asks", grant),
		accountRoute("DELETE /v1/plugins/{name}/grant", "Revoke a package's whole grant", revoke),
		accountRoute("PUT /v1/secrets/{name}", "Store a tenant's secret, which no route returns", putSecret),
		accountRoute("DELETE /v1/secrets/{name}", "Delete a tenant's secret", deleteSecret),
		accountRoute("PUT /v1/config", "Replace a tenant's config", putConfig),
		{pattern: "POST /mcp", summary: "MCP over streamable HTTP, with the tools search, fetch and ask", serve: newMCPRoute(s).serve},
		{pattern: "GET /health", summary: "Succeed while the process runs", isOpen: true, out: reflect.TypeFor[done](), serve: func(x *exchange) error {
			x.reply(http.StatusOK, done{true})
			return nil
		}},
		{pattern: "GET /ready", summary: "Succeed while requests can be served", isOpen: true, out: reflect.TypeFor[done](), serve: func(x *exchange) error {
			err := s.Accounts.Ready(x.Context())
			if err == nil {
				x.reply(http.StatusOK, done{true})
			}
			return err
		}},
		{pattern: "GET /metrics", summary: "Prometheus metrics", isOpen: true, serve: func(x *exchange) error {
			s.metrics.handler.ServeHTTP(x, x.Request)
			return nil
		}},
		{pattern: "GET /openapi.json", summary: "This document", isOpen: true, serve: func(x *exchange) error {
			described, err := document()
			if err == nil {
				x.reply(http.StatusOK, described)
			}
			return err
		}},
	}
	return all
}

func listPackages(ctx context.Context, r *request, _ noBody) (reply.Listing, error) {
	packages, err := r.Packages(ctx)
	if err != nil {
		return reply.Listing{}, err
	}
	plugins, err := r.Plugins(ctx)
	listing := reply.NewListing(plugins)
	for _, p := range packages {
		listing.Packages = append(listing.Packages, reply.PackageOf(p.PackageInfo, p.Grant))
	}
	return listing, err
}

func listAudit(ctx context.Context, r *request, _ noBody) (auditlog.Page, error) {
	given := r.URL.Query()
	limit, badLimit := strconv.Atoi(cmp.Or(given.Get("limit"), "100"))
	before, badBefore := strconv.ParseInt(cmp.Or(given.Get("before"), "0"), 10, 64)
	denied, badDenied := strconv.ParseBool(cmp.Or(given.Get("denied"), strconv.FormatBool(given.Has("denied"))))
	if cmp.Or(badLimit, badBefore, badDenied) != nil || limit < 1 || limit > maxAuditPage {
		return auditlog.Page{}, abi.Errorf(abi.CodeInvalidInput, "limit must be from 1 to %d, denied true or false, and before the next of a page", maxAuditPage)
	}
	return r.Audit(ctx, auditlog.Query{Plugin: given.Get("plugin"), Denied: denied, Limit: limit, Before: before})
}

func showUsage(ctx context.Context, r *request, _ noBody) (account.Usage, error) { return r.Usage(ctx) }

func putPackage(ctx context.Context, r *request, _ archiveBody) (reply.Package, error) {
	_ = http.NewResponseController(r.exchange).SetReadDeadline(time.Now().Add(uploadTime)) // Failing that, it has readTime.
	archive, err := r.body(maxArchiveBytes, func(int) error { return nil })                // It goes to disk.
	if err != nil {
		return reply.Package{}, err
	}
	p, err := r.Upload(ctx, r.PathValue("name"), archive)
	return reply.PackageOf(p.PackageInfo, p.Grant), err
}

func deletePackage(ctx context.Context, r *request, _ noBody) (done, error) {
	return done{true}, r.Remove(ctx, r.PathValue("name"))
}

type grantInput struct {
	Permissions *abi.Permissions `json:"permissions,omitempty"`
	Limits      abi.Limits       `json:"limits,omitzero"`
	Match       []string         `json:"match,omitempty"`
}

func grant(ctx context.Context, r *request, in grantInput) (reply.Package, error) {
	given := &abi.Grant{Limits: in.Limits, Match: in.Match}
	if in.Permissions != nil {
		given.Permissions = *in.Permissions
	} else if policy.IsEmptyGrant(*given) {
		given = nil
	}
	p, err := r.Grant(ctx, r.PathValue("name"), given)
	return reply.PackageOf(p.PackageInfo, p.Grant), err
}

func revoke(ctx context.Context, r *request, _ noBody) (reply.Package, error) {
	p, err := r.Revoke(ctx, r.PathValue("name"))
	return reply.PackageOf(p.PackageInfo, p.Grant), err
}

type secretInput struct {
	Value string `json:"value"`
}

func putSecret(ctx context.Context, r *request, in secretInput) (done, error) {
	return done{true}, r.PutSecret(ctx, r.PathValue("name"), in.Value)
}

func deleteSecret(ctx context.Context, r *request, _ noBody) (done, error) {
	return done{true}, r.DeleteSecret(ctx, r.PathValue("name"))
}

func putConfig(ctx context.Context, r *request, in abi.Config) (done, error) {
	return done{true}, r.SetConfig(ctx, in)
}
