// Package web is the kit of the built-in plugins that search, fetch, parse and ask.
package web

import (
	"context"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/internal/browser"
	"github.com/grotto-run/grotto/internal/content/page"
	"github.com/grotto-run/grotto/internal/content/pdf"
	"github.com/grotto-run/grotto/internal/kind"
	"github.com/grotto-run/grotto/internal/meter"
	"github.com/grotto-run/grotto/runtime/internal/kit"
	"github.com/grotto-run/grotto/runtime/internal/mint"
)

// Kit returns it.
func Kit() kit.Kit {
	defaults := map[abi.Kind]string{}
	for _, job := range kind.Jobs() {
		defaults[abi.Kind(job)] = builtin.Default(abi.Kind(job))
	}
	return kit.Kit{Plugins: builtin.All, Defaults: defaults, Equip: equip, Minter: mint.Minter{}, ReadExtracted: page.FromExtractor}
}

func equip(ctx context.Context, cacheDir string, budget meter.CPUBudget) context.Context {
	ctx = browser.WithBudget(ctx, budget)
	return pdf.With(ctx, pdf.Settings{CacheDir: cacheDir, Budget: budget})
}
