package main

import (
	"fmt"
	"os"

	"github.com/dop251/goja"
)

func main() { fmt.Println(goja.New().RunString(os.Args[1])) }
