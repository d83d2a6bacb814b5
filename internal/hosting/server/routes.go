package server

import (
	"context"
	"sync"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/operator"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/local/auditlog"
)

// done is the reply that has nothing more to say.
type done struct {
	OK bool `json:"ok"`
}

// routes lists those that clients use.
func (s *Server) routes() []route {
	call, manage, audit := needs(store.ScopeCall), needs(store.ScopeManage), needs(store.ScopeAudit)
	return []route{
		accountRoute("POST /v1/search", call, "Search the web", search),
		accountRoute("POST /v1/fetch", call, "Read a page", fetch),
		accountRoute("POST /v1/parse", call, "Turn HTML into Markdown", parse),
		accountRoute("POST /v1/ask", call, "Answer a question from a page", ask),
		accountRoute("POST /v1/crawl", call, "Read the pages under a URL", crawl),
		accountRoute("POST /v1/cache", call, "Search, count or remove the pages that have been read", useCache),
		accountRoute("POST /v1/call/{plugin}", call, "Call a plugin with its own arguments", callPlugin),
		accountRoute("GET /v1/tools", call, "List the tools of the caller's packages", listTools),
		accountRoute("POST /v1/tools/{name}", call, "Call a tool; the body is its input", callTool),
		{pattern: "GET /mcp", scopes: call, summary: "MCP's stream of changes to the list of tools", serve: s.serveStream},
		{pattern: "POST /mcp", scopes: call, summary: "MCP over streamable HTTP", serve: newMCPRoute(s).serve},

		accountRoute("GET /v1/plugins", needs(store.ScopeCall, store.ScopeManage),
			"List the caller's packages, and the built-in plugins", listPackages),
		accountRoute("PUT /v1/plugins/{name}", manage, "Upload a version of a tenant's package", putPackage),
		accountRoute("DELETE /v1/plugins/{name}", manage, "Delete a tenant's package, with its versions", deletePackage),
		accountRoute("POST /v1/plugins/{name}/grant", manage,
			"Add to a package's grant; {} grants what its manifest asks", grant),
		accountRoute("DELETE /v1/plugins/{name}/grant", manage, "Revoke a package's whole grant", revoke),
		accountRoute("PUT /v1/plugins/{name}/settings", manage, "Change a package's settings", putSettings),
		accountRoute("GET /v1/plugins/{name}/versions", manage, "List a package's versions, newest first", listVersions),
		accountRoute("POST /v1/plugins/{name}/rollback", manage, "Go back to a version, with its grant", rollback),
		accountRoute("GET /v1/catalog", manage, "List the packages that a tenant may install", listCatalog),
		accountRoute("POST /v1/plugins/{name}/install", manage, "Install or update a package of the catalog", install),
		accountRoute("PUT /v1/secrets/{name}", manage, "Store a tenant's secret, which no route returns", putSecret),
		accountRoute("DELETE /v1/secrets/{name}", manage, "Delete a tenant's secret", deleteSecret),
		accountRoute("PUT /v1/config", manage, "Replace a tenant's config", putConfig),

		accountRoute("GET /v1/audit", audit, "List the caller's audit records, newest first", listAudit),
		accountRoute("GET /v1/usage", audit, "Show what the caller has used, and its limits", showUsage),

		openRoute("GET /health", "Succeed while the process runs", func(context.Context) (done, error) {
			return done{true}, nil
		}),
		openRoute("GET /ready", "Succeed while a call could be served and recorded", func(ctx context.Context) (done, error) {
			return done{true}, s.Accounts.Ready(ctx)
		}),
		{pattern: "GET /metrics", summary: "Prometheus metrics", isOpen: true, serve: s.metrics.serve},
		s.documentRoute(),
	}
}

// documentRoute serves the OpenAPI document, which both listeners have.
func (s *Server) documentRoute() route {
	document := sync.OnceValues(func() (object, error) {
		described := s.routes()
		if s.Admin != nil {
			described = append(described, s.adminRoutes()...)
		}
		return openAPI(described, s.Version)
	})
	return openRoute("GET /openapi.json", "This document", func(context.Context) (object, error) { return document() })
}

type auditInput struct {
	Plugin string `json:"plugin" jsonschema:"Only the records of this plugin or package, and of its callees"`
	Denied bool   `json:"denied" jsonschema:"Only what was denied"`
	Limit  int    `json:"limit" jsonschema:"The most records, from 1 to 1000 (default 100)"`
	Before int64  `json:"before" jsonschema:"The next of the page before"`
}

func listAudit(ctx context.Context, r *request, in auditInput) (auditlog.Page, error) {
	limit, err := operator.Paging{Limit: in.Limit}.Size()
	if err != nil {
		return auditlog.Page{}, err
	}
	return r.Audit(ctx, auditlog.Query{Plugin: in.Plugin, Denied: in.Denied, Limit: limit, Before: in.Before})
}

func showUsage(ctx context.Context, r *request, _ noInput) (account.Usage, error) {
	return r.Usage(ctx)
}

type secretInput struct {
	Value string `json:"value"`
}

func putSecret(ctx context.Context, r *request, in secretInput) (done, error) {
	return done{true}, r.PutSecret(ctx, r.PathValue("name"), in.Value)
}

func deleteSecret(ctx context.Context, r *request, _ noInput) (done, error) {
	return done{true}, r.DeleteSecret(ctx, r.PathValue("name"))
}

func putConfig(ctx context.Context, r *request, in abi.Config) (done, error) {
	return done{true}, r.SetConfig(ctx, in)
}
