package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/grotto-run/grotto/runtime/core"
)

func main() {
	engine, err := core.New(core.Options{Packages: []core.Package{{Name: "p", Dir: os.Args[1], Exports: []string{"run"}}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(core.Export[any, any]{Name: "run"}.Call(context.Background(), engine, "p", nil))
}
