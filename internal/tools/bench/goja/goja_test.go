// Package goja measures a call of an export beside goja, an interpreter in Go that many programs run plugins in.
// It is a module of its own. Run it with make bench-goja.
package goja

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/dop251/goja"
	"github.com/evanw/esbuild/pkg/api"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/testenv"
	"github.com/grotto-run/grotto/internal/tools/vendoring"
	"github.com/grotto-run/grotto/runtime/core"
)

const (
	smallPlugin = `import { stock } from "grotto:host";
		export function price(cart) {
			const rate = stock(cart[0].sku) > 100 ? 0.75 : 1;
			return cart.map((item) => ({ ...item, cents: Math.round(item.cents * rate) }));
		}`
	zodPlugin = `import { stock } from "grotto:host";
		import { z } from "zod";
		const Cart = z.array(z.object({ sku: z.string().min(3), title: z.string(), cents: z.int().positive(), quantity: z.int().min(1) }));
		export function price(input) {
			const cart = Cart.parse(input);
			const rate = stock(cart[0].sku) > 100 ? 0.75 : 1;
			return cart.map((item) => ({ ...item, cents: Math.round(item.cents * rate) }));
		}`
	// zod compiles a schema on first use. With this after it, that happens as the package loads.
	firstUse = `; Cart.parse([{ sku: "abc", title: "", cents: 1, quantity: 1 }])`
	rounds   = 200
)

type item struct {
	SKU      string `json:"sku"`
	Title    string `json:"title"`
	Cents    int    `json:"cents"`
	Quantity int    `json:"quantity"`
}

// A pricer makes one call, from a fresh state.
type pricer func(cart []item) ([]item, error)

func stock(sku string) int { return 20 * len(sku) }

func withGrotto(b *testing.B, dir string) pricer {
	price := core.Export[[]item, []item]{Name: "price"}
	pool := core.NewPool(core.PoolOptions{CacheDir: testenv.CacheDir()})
	engine, err := core.New(core.Options{
		Pool: pool,
		Packages: []core.Package{{
			Name: "p", Dir: dir, Exports: []string{price.Name},
			Grant: abi.Grant{Permissions: abi.Permissions{Functions: []string{"stock"}}},
		}},
		Funcs: map[string]core.Func{
			"stock": core.NewFunc(func(_ context.Context, _ core.Caller, sku string) (int, error) { return stock(sku), nil }),
		},
	})
	testenv.OK(b, err)
	b.Cleanup(func() { pool.Close() })
	return func(cart []item) ([]item, error) { return price.Call(b.Context(), engine, "p", cart) }
}

// withGoja bundles and compiles the plugin once. Each call has a new runtime, which runs that program.
func withGoja(b *testing.B, dir string) pricer {
	host := filepath.Join(b.TempDir(), "host.js")
	testenv.OK(b, os.WriteFile(host, []byte("export const stock = globalThis.stock"), 0o600))
	built := api.Build(api.BuildOptions{
		EntryPoints: []string{filepath.Join(dir, "main.js")},
		Bundle:      true, Format: api.FormatIIFE, GlobalName: "plugin", Target: api.ES2020,
		Alias: map[string]string{"grotto:host": host},
	})
	if len(built.Errors) > 0 {
		b.Fatal(built.Errors[0].Text)
	}
	const entry = `;function run(text) { return JSON.stringify(plugin.price(JSON.parse(text))) }`
	program, err := goja.Compile("plugin.js", string(built.OutputFiles[0].Contents)+entry, false)
	testenv.OK(b, err)
	return func(cart []item) (priced []item, err error) {
		machine := goja.New()
		testenv.OK(b, machine.Set("stock", stock))
		if _, err := machine.RunProgram(program); err != nil {
			return nil, err
		}
		input, err := json.Marshal(cart)
		testenv.OK(b, err)
		run, _ := goja.AssertFunction(machine.Get("run"))
		output, err := run(goja.Undefined(), machine.ToValue(string(input)))
		if err != nil {
			return nil, err
		}
		return priced, json.Unmarshal([]byte(output.String()), &priced)
	}
}

// BenchmarkCall calls each in turn, checks both results, and prints the medians.
func BenchmarkCall(b *testing.B) {
	var cart, want []item
	for i := range 14 {
		cart = append(cart, item{fmt.Sprint("SKU-10", i), "A stoneware mug, blue", 1200, i + 1})
		want = append(want, item{cart[i].SKU, cart[i].Title, 900, i + 1})
	}
	encoded, err := json.Marshal(cart)
	testenv.OK(b, err)
	plugins := [][2]string{
		{"a small plugin", smallPlugin},
		{"one that uses zod", zodPlugin},
		{"zod first used at load", zodPlugin + firstUse},
	}
	for _, plugin := range plugins {
		dir := b.TempDir()
		testenv.OK(b, os.WriteFile(filepath.Join(dir, "main.js"), []byte(plugin[1]), 0o600))
		testenv.OK(b, vendoring.Imports(plugin[1], testenv.NPM(b), dir))
		pricers := []pricer{withGrotto(b, dir), withGoja(b, dir)}
		times := make([][]time.Duration, len(pricers))
		for range rounds {
			for i, price := range pricers {
				began := time.Now()
				priced, err := price(cart)
				times[i] = append(times[i], time.Since(began))
				if err != nil || !reflect.DeepEqual(priced, want) {
					b.Fatal(priced, err)
				}
			}
		}
		ours, theirs := medianMicros(times[0]), medianMicros(times[1])
		const line = "%-23s %d bytes each way: grotto %6.0f µs, goja %6.0f µs: goja takes %.2f times as long\n"
		fmt.Printf(line, plugin[0]+",", len(encoded), ours, theirs, theirs/ours)
	}
}

func medianMicros(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1e6
}

// BenchmarkSize builds the least program that runs a plugin with each, without symbols.
func BenchmarkSize(b *testing.B) {
	for _, name := range []string{"withgoja", "withcore", "withruntime"} {
		path := filepath.Join(b.TempDir(), name)
		if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "./testdata/"+name).CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		info, err := os.Stat(path)
		testenv.OK(b, err)
		fmt.Printf("%-12s %5.1f MB\n", name, float64(info.Size())/1e6)
	}
}
