package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/hosting/account"
	"github.com/grotto-run/grotto/internal/hosting/operator"
	"github.com/grotto-run/grotto/internal/hosting/store"
)

const (
	// AdminTokenVariable is the variable that holds the operator's token.
	AdminTokenVariable = "GROTTO_ADMIN_TOKEN"
	// An admin token needs this many characters, of this many kinds.
	minAdminTokenLength  = 24
	minAdminTokenVariety = 8
	// actorHeader lets whoever has the admin token say who they are, for the audit log.
	actorHeader = "X-Grotto-Actor"
)

// AdminOptions configure the operator's API.
type AdminOptions struct {
	// Token must have passed [CheckAdminToken].
	Token   string
	Store   *store.Store
	Tenants *account.Tenants
}

// CheckAdminToken fails for a token that could be guessed.
func CheckAdminToken(token string) error {
	const hint = "make one with: openssl rand -hex 32"
	variety := len(slices.Compact(slices.Sorted(slices.Values([]byte(token)))))
	switch {
	case token == "":
		return abi.Errorf(abi.CodeInvalidInput, "the operator's API needs a token in %s", AdminTokenVariable).WithHint(hint)
	case len(token) < minAdminTokenLength || variety < minAdminTokenVariety:
		return abi.Errorf(abi.CodeInvalidInput, "%s is too weak: it needs at least %d characters, %d of them different",
			AdminTokenVariable, minAdminTokenLength, minAdminTokenVariety).WithHint(hint)
	}
	return nil
}

// ServeAdmin answers the operator's requests until ctx ends, and then lets those in flight finish.
func (s *Server) ServeAdmin(ctx context.Context, listener net.Listener) error {
	s.Log.Info("listening for the operator", "url", "http://"+listener.Addr().String())
	routes := slices.Concat(s.adminRoutes(), consoleRoutes(), []route{s.documentRoute()})
	return s.serve(ctx, listener, s.handler(routes), maxAdminConnections)
}

// An adminRequest is one that bears the operator's token.
type adminRequest struct {
	*operator.Operator
	*exchange
}

func (s *Server) adminRoutes() []route {
	return []route{
		adminRoute("POST /admin/v1/tenants", "Make a tenant, with a token that has every scope", addTenant),
		adminRoute("GET /admin/v1/tenants", "List the tenants, by name", listTenants),
		adminRoute("GET /admin/v1/tenants/{name}", "Show a tenant", showTenant),
		adminRoute("PATCH /admin/v1/tenants/{name}", "Change a tenant's limits, suspension or policy", changeTenant),
		adminRoute("DELETE /admin/v1/tenants/{name}", "Delete a tenant with all that it has, but its usage", removeTenant),
		adminRoute("POST /admin/v1/tenants/{name}/tokens", "Make a token, which is shown only this once", addToken),
		adminRoute("GET /admin/v1/tenants/{name}/tokens", "List a tenant's tokens", listTokens),
		adminRoute("DELETE /admin/v1/tenants/{name}/tokens/{id}", "Revoke a token", revokeToken),

		adminRoute("GET /admin/v1/catalog", "List the catalog, by name", listOffers),
		adminRoute("GET /admin/v1/catalog/{name}", "Show a package of the catalog, and how many have it", showOffer),
		adminRoute("PUT /admin/v1/catalog/{name}", "Offer a package to every tenant, or update it", publish),
		adminRoute("DELETE /admin/v1/catalog/{name}", "Withdraw a package from the catalog and every tenant", withdraw),

		adminRoute("GET /admin/v1/reviews", "List the uploads and grants that wait, oldest first", listReviews),
		adminRoute("GET /admin/v1/reviews/{id}", "Show what a change could newly do, and its files' diff", showReview),
		adminRoute("GET /admin/v1/reviews/{id}/archive", "Download the .tar.gz of a review", downloadReview),
		adminRoute("POST /admin/v1/reviews/{id}", "Approve or reject a change", decide),

		adminRoute("GET /admin/v1/audit", "Read the audit records of all tenants, with none skipped", readAudit),
		adminRoute("GET /admin/v1/usage", "Read usage by the hour", readUsage),
	}
}

// archiveOutput is a reply that is a .tar.gz.
type archiveOutput []byte

// adminRoute returns a route whose handler runs only for the operator's token.
func adminRoute[In, Out any](pattern, summary string, handle func(context.Context, adminRequest, In) (Out, error)) route {
	described := route{pattern: pattern, summary: summary, isAdmin: true, in: reflect.TypeFor[In](), out: reflect.TypeFor[Out]()}
	described.serve = func(x *exchange) error {
		admin := x.server.Admin
		if !account.IsSameToken(x.bearerToken(), admin.Token) {
			return abi.Errorf(account.CodeUnauthorized, "the request does not have the operator's token").
				WithHint("send the header Authorization: Bearer TOKEN, with the token in %s", AdminTokenVariable)
		}
		x.beginTrace()
		defer keepConnection(x.Context())()
		var in In
		if _, err := x.readInput(&in, func(work func() error) error { return work() }); err != nil {
			return err
		}
		ctx := x.Context()
		if x.Method != http.MethodGet {
			// A change of many steps is finished even if its client goes away.
			ctx = context.WithoutCancel(ctx)
		}
		out, err := handle(ctx, adminRequest{operator.New(admin.Store, x.actor(), x.id), x}, in)
		if x.Method != http.MethodGet {
			admin.Tenants.Recheck()
		}
		if err != nil {
			return err
		}
		x.Header().Set("Cache-Control", "no-store")
		if archive, isArchive := any(out).(archiveOutput); isArchive {
			x.Header().Set("Content-Type", "application/gzip")
			x.Header().Set("Content-Disposition", "attachment")
			_, _ = x.Write(archive) // A client that has gone cannot be told.
			return nil
		}
		x.reply(http.StatusOK, out)
		return nil
	}
	return described
}

// actor says who an operator's request is from.
func (x *exchange) actor() string {
	const maxNameBytes = 100
	name := strings.TrimSpace(x.Request.Header.Get(actorHeader))
	if name == "" {
		return "api"
	}
	return "api:" + name[:min(len(name), maxNameBytes)]
}

type tenantInput struct {
	Name string `json:"name"`
}

func addTenant(ctx context.Context, r adminRequest, in tenantInput) (operator.NewTenant, error) {
	return r.AddTenant(ctx, in.Name)
}

func listTenants(ctx context.Context, r adminRequest, in operator.TenantQuery) (operator.TenantPage, error) {
	return r.Tenants(ctx, in)
}

func showTenant(ctx context.Context, r adminRequest, _ noInput) (operator.TenantDetail, error) {
	return r.Tenant(ctx, r.PathValue("name"))
}

func changeTenant(ctx context.Context, r adminRequest, in operator.TenantChange) (operator.TenantDetail, error) {
	return r.ChangeTenant(ctx, r.PathValue("name"), in)
}

func removeTenant(ctx context.Context, r adminRequest, _ noInput) (operator.Removal, error) {
	return r.RemoveTenant(ctx, r.PathValue("name"))
}

func addToken(ctx context.Context, r adminRequest, in operator.TokenRequest) (store.NewToken, error) {
	return r.AddToken(ctx, r.PathValue("name"), in)
}

func listTokens(ctx context.Context, r adminRequest, _ noInput) (operator.TokenList, error) {
	return r.Tokens(ctx, r.PathValue("name"))
}

func revokeToken(ctx context.Context, r adminRequest, _ noInput) (done, error) {
	return done{true}, r.RevokeToken(ctx, r.PathValue("name"), r.PathValue("id"))
}

func listOffers(ctx context.Context, r adminRequest, in operator.Paging) (operator.CatalogPage, error) {
	return r.Catalog(ctx, in)
}

func showOffer(ctx context.Context, r adminRequest, _ noInput) (operator.OfferDetail, error) {
	return r.Offer(ctx, r.PathValue("name"))
}

type publishInput struct{}

func (publishInput) hasArchive() {}

func publish(ctx context.Context, r adminRequest, _ publishInput) (operator.OfferDetail, error) {
	body, err := r.archive()
	if err != nil {
		return operator.OfferDetail{}, err
	}
	archive, err := io.ReadAll(body)
	if err != nil {
		return operator.OfferDetail{}, err
	}
	return r.Publish(ctx, r.server.Admin.Tenants, r.PathValue("name"), archive)
}

func withdraw(ctx context.Context, r adminRequest, _ noInput) (done, error) {
	return done{true}, r.Withdraw(ctx, r.PathValue("name"))
}

func listReviews(ctx context.Context, r adminRequest, in operator.ReviewQuery) (operator.ReviewPage, error) {
	return r.Reviews(ctx, in)
}

func showReview(ctx context.Context, r adminRequest, _ noInput) (operator.ReviewDetail, error) {
	return r.Review(ctx, r.PathValue("id"))
}

func downloadReview(ctx context.Context, r adminRequest, _ noInput) (archiveOutput, error) {
	return r.ReviewArchive(ctx, r.PathValue("id"))
}

func decide(ctx context.Context, r adminRequest, in operator.Decision) (done, error) {
	return done{true}, r.Decide(ctx, r.PathValue("id"), in)
}

func readAudit(ctx context.Context, r adminRequest, in operator.AuditQuery) (operator.AuditPage, error) {
	return r.Audit(ctx, in)
}

func readUsage(ctx context.Context, r adminRequest, in operator.UsageQuery) (operator.UsagePage, error) {
	return r.Usage(ctx, in)
}
