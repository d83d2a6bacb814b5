package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/grotto-run/grotto/runtime"
)

func main() {
	engine, err := runtime.New(runtime.Options{Packages: []runtime.Package{{Name: "p", Dir: os.Args[1], Exports: []string{"run"}}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(runtime.Export[any, any]{Name: "run"}.Call(context.Background(), engine, "p", nil))
}
