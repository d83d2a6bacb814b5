package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/cli/term"
	"github.com/grotto-run/grotto/internal/hosting/operator"
	"github.com/grotto-run/grotto/internal/hosting/store"
	"github.com/grotto-run/grotto/internal/pack"
)

func tenantCatalogCommand(a *app) *cobra.Command {
	return group("catalog", "Manage the packages that any tenant may install",
		catalogPutCommand(a), catalogListCommand(a), catalogWithdrawCommand(a))
}

func catalogPutCommand(a *app) *cobra.Command {
	put := func(ctx context.Context, o *operator.Operator, args []string) error {
		archive, err := a.readArchive(ctx, args[1])
		if err != nil {
			return err
		}
		if err := a.open(ctx); err != nil {
			return err
		}
		tenants, err := a.newTenants()
		if err != nil {
			return err
		}
		offer, err := o.Publish(ctx, tenants, args[0], archive)
		if err != nil {
			return err
		}
		return a.printEither(offer, fmt.Sprintf("%s is in the catalog. Tenants that have it: %d. That keep an earlier version: %d.",
			offer.Name, offer.Installs, offer.Waiting))
	}
	command := a.operatorCommand("put NAME ARCHIVE", "Offer a .tar.gz to every tenant, or update it; - reads one", 2, put)
	a.jsonFlag(command)
	return command
}

// readArchive reads a .tar.gz from a file, or for "-" from standard input.
func (a *app) readArchive(ctx context.Context, path string) ([]byte, error) {
	source := a.console.Input(ctx)
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, abi.Errorf(abi.CodeInvalidInput, "%w", err)
		}
		defer file.Close()
		source = file
	}
	archive, err := io.ReadAll(io.LimitReader(source, pack.MaxBytes+1))
	if err != nil {
		return nil, abi.Errorf(abi.CodeInvalidInput, "%w", err).WithHint("pack a folder with: tar -czf package.tgz -C FOLDER .")
	}
	if len(archive) > pack.MaxBytes {
		return nil, abi.Errorf(abi.CodeLimitExceeded, "the archive is larger than the limit of %d MiB", pack.MaxBytes>>20)
	}
	return archive, nil
}

func catalogListCommand(a *app) *cobra.Command {
	list := func(ctx context.Context, o *operator.Operator, _ []string) error {
		offers, err := allPages(func(paging operator.Paging) ([]operator.Offer, string, error) {
			page, err := o.Catalog(ctx, paging)
			return page.Catalog, page.Next, err
		})
		if err != nil {
			return err
		}
		details := make([]operator.OfferDetail, len(offers))
		for i, offer := range offers {
			if details[i], err = o.Offer(ctx, offer.Name); err != nil {
				return err
			}
		}
		header := []string{"PACKAGE", "VERSION", "PUBLISHED", "INSTALLS", "WAITING"}
		return printList(a, "catalog", details, header, func(d operator.OfferDetail) []string {
			return []string{d.Name, cmp.Or(d.Version, "-"), formatTime(d.Published), fmt.Sprint(d.Installs), fmt.Sprint(d.Waiting)}
		})
	}
	command := a.operatorCommand("list", "List the catalog", 0, list)
	a.jsonFlag(command)
	return command
}

func catalogWithdrawCommand(a *app) *cobra.Command {
	withdraw := func(ctx context.Context, o *operator.Operator, args []string) error {
		if err := a.confirmOnTerminal(ctx, "Take %s from the catalog, and from every tenant that has it?", args[0]); err != nil {
			return err
		}
		if err := o.Withdraw(ctx, args[0]); err != nil {
			return err
		}
		a.console.Notef("Withdrew %s.", args[0])
		return nil
	}
	command := a.operatorCommand("withdraw NAME", "Take a package from the catalog, and from every tenant", 1, withdraw)
	a.yesFlag(command)
	return command
}

func tenantReviewsCommand(a *app) *cobra.Command {
	return group("reviews", "Decide on the uploads and grants that wait under a policy of review",
		reviewsListCommand(a), reviewsShowCommand(a),
		reviewsDecideCommand(a, "approve", "Make the change", "Approved %s."),
		reviewsDecideCommand(a, "reject", "Drop the change", "Rejected %s."))
}

func reviewsListCommand(a *app) *cobra.Command {
	var query operator.ReviewQuery
	list := func(ctx context.Context, o *operator.Operator, _ []string) error {
		reviews, err := allPages(func(paging operator.Paging) ([]operator.Review, string, error) {
			query.Paging = paging
			page, err := o.Reviews(ctx, query)
			return page.Reviews, page.Next, err
		})
		if err != nil {
			return err
		}
		header := []string{"ID", "KIND", "TENANT", "PACKAGE", "REQUESTED"}
		return printList(a, "reviews", reviews, header, func(r operator.Review) []string {
			return []string{r.ID, string(r.Kind), r.Tenant, r.Package, formatTime(r.Requested)}
		})
	}
	command := a.operatorCommand("list", "List what waits, oldest first", 0, list)
	command.Flags().StringVar(&query.Tenant, "tenant", "", "only this tenant's, by `name`")
	a.jsonFlag(command)
	return command
}

func reviewsShowCommand(a *app) *cobra.Command {
	var archivePath string
	show := func(ctx context.Context, o *operator.Operator, args []string) error {
		if archivePath != "" {
			archive, err := o.ReviewArchive(ctx, args[0])
			if err != nil {
				return err
			}
			if err := os.WriteFile(archivePath, archive, 0o600); err != nil {
				return abi.Errorf(abi.CodeInvalidInput, "%w", err)
			}
		}
		review, err := o.Review(ctx, args[0])
		if err != nil {
			return err
		}
		return a.printEither(review, formatReview(review))
	}
	command := a.operatorCommand("show ID", "Show what a change could newly do, and the diff of its files", 1, show)
	command.Flags().StringVar(&archivePath, "save", "", "also write the package's .tar.gz to this `file`")
	a.jsonFlag(command)
	return command
}

// formatReview neutralises each line, since all but the labels is a tenant's text.
func formatReview(r operator.ReviewDetail) string {
	lines := []string{
		fmt.Sprintf("%s of %s, from %s", r.Kind, r.Package, r.Tenant),
		"Has now:       " + store.ToJSON(r.Held),
		"Newly asks:    " + cmp.Or(r.Newly.String(), "nothing"),
		"Keeps its grant: " + fmt.Sprint(r.KeepsGrant),
		"Approval adds: " + store.ToJSON(r.Adds),
	}
	for _, file := range r.Files {
		lines = append(lines, "", file.Status+" "+file.Path)
		if file.NotShown != "" {
			lines = append(lines, "(not shown: "+file.NotShown+"; --save writes the archive)")
		}
		for line := range strings.Lines(file.Diff) {
			lines = append(lines, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
		}
	}
	for i, line := range lines {
		lines[i] = term.Line(line)
	}
	return strings.Join(lines, "\n")
}

func reviewsDecideCommand(a *app, verb, short, note string) *cobra.Command {
	decision := operator.Decision{Approve: new(verb == "approve")}
	decide := func(ctx context.Context, o *operator.Operator, args []string) error {
		if !*decision.Approve {
			if err := a.confirmOnTerminal(ctx, "Reject %s, and delete what was sent for it?", args[0]); err != nil {
				return err
			}
		}
		if err := o.Decide(ctx, args[0], decision); err != nil {
			return err
		}
		a.console.Notef(note, args[0])
		return nil
	}
	command := a.operatorCommand(verb+" ID", short, 1, decide)
	command.Flags().StringVar(&decision.Reason, "reason", "", "a `note` for the tenant's audit log")
	if !*decision.Approve {
		a.yesFlag(command)
	}
	return command
}
