// Shop prices a cart with each merchant's own discount code, none of which it trusts.
package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/runtime/core"
)

//go:embed merchants
var merchants embed.FS

type item struct {
	SKU      string `json:"sku"`
	Cents    int    `json:"cents"`
	Quantity int    `json:"quantity"`
}

type offer struct {
	Cents  int    `json:"cents"`
	Reason string `json:"reason"`
}

// discount is the shop's contract: each merchant's package must export it.
var discount = core.Export[[]item, offer]{Name: "discount", Limits: abi.Limits{CPUMs: 200, MemoryMiB: 32}}

// stock is the one function that the shop offers. Each merchant sees only its own shelves.
func stock(_ context.Context, caller core.Caller, sku string) (int, error) {
	shelves := map[string]map[string]int{"clearance": {"teapot": 140, "mug": 3}}
	return shelves[caller.Package][sku], nil
}

func main() {
	options := core.Options{Funcs: map[string]core.Func{"stock": core.NewFunc(stock)}}
	granted := map[string][]string{"clearance": {"stock"}}
	for _, name := range []string{"bulk", "clearance", "greedy"} {
		files, err := fs.Sub(merchants, "merchants/"+name)
		if err != nil {
			log.Fatal(err)
		}
		options.Packages = append(options.Packages, core.Package{
			Name:    name,
			FS:      files,
			Exports: []string{discount.Name},
			Grant:   abi.Grant{Permissions: abi.Permissions{Functions: granted[name]}},
		})
	}
	engine, err := core.New(options)
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	cart := []item{{SKU: "teapot", Cents: 2400, Quantity: 1}, {SKU: "mug", Cents: 600, Quantity: 6}}
	for _, p := range options.Packages {
		off, err := discount.Call(context.Background(), engine, p.Name, cart)
		if err != nil {
			fmt.Printf("%s: no discount (%s)\n", p.Name, abi.AsError(err).Code)
			continue
		}
		fmt.Printf("%s: %d cents off, for %q\n", p.Name, off.Cents, off.Reason)
	}
}
