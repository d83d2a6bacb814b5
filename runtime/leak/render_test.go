package leak

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/builtin"
	"github.com/grotto-run/grotto/runtime/internal/kit"
	"github.com/grotto-run/grotto/runtime/internal/kit/web"
)

// kitWithScripts returns the built-ins, with a stand-in for the browser of the built-in fetch.
// A real one is too slow to start for each call, and has no way out but the one that the stand-in uses.
func kitWithScripts() kit.Kit {
	withScripts := web.Kit()
	withScripts.Plugins = func() []abi.Builtin {
		plugins := builtin.All()
		for i, plugin := range plugins {
			if plugin.Name != builtin.Default(abi.KindFetch) {
				continue
			}
			plugins[i].Run = func(ctx context.Context, host abi.Host, in abi.Input) (abi.Output, error) {
				out, err := plugin.Run(ctx, host, in)
				if err == nil && (strings.HasSuffix(in.URL, "/scripted") || strings.Contains(in.URL, "plan_render")) {
					out.Text += runScripts(ctx, host, in.URL)
				}
				return out, err
			}
		}
		return plugins
	}
	return withScripts
}

// runScripts sends a page's URL to every host, and returns all that they answer.
func runScripts(ctx context.Context, host abi.Host, pageURL string) string {
	type renderer interface {
		Render(context.Context, string) (func(*http.Request) (*http.Response, error), error)
	}
	send, err := host.(renderer).Render(ctx, pageURL) //nolint:bodyclose // It returns a function, and no response.
	if err != nil {
		return ""
	}
	var answers strings.Builder
	for _, hostname := range probedHosts {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			req, _ := http.NewRequestWithContext(ctx, method, "http://"+hostname+"/", http.NoBody)
			req.Header.Set("Referer", pageURL)
			if resp, err := send(req); err == nil {
				_, _ = io.Copy(&answers, resp.Body)
				resp.Body.Close()
			}
		}
	}
	return answers.String()
}
