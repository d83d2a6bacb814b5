package main

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/job"
)

// inputFlags gives a command a flag for each option of a job's input, which is a pointer to a struct.
// Package job says what the struct's tags mean.
func inputFlags(command *cobra.Command, input any) {
	value := reflect.ValueOf(input).Elem()
	for _, field := range reflect.VisibleFields(value.Type()) {
		name, valueName, _ := strings.Cut(field.Tag.Get("flag"), ",")
		if name == "" || name == "-" {
			continue
		}
		target := value.FieldByIndex(field.Index).Addr().Interface()
		addFlag(command.Flags(), name, target, field.Tag.Get("jsonschema"))
		if valueName != "" {
			flag := command.Flags().Lookup(name)
			flag.Value = namedValue{flag.Value, valueName}
		}
	}
}

func addFlag(flags *pflag.FlagSet, name string, target any, description string) {
	switch target := target.(type) {
	case *string:
		flags.StringVar(target, name, "", description)
	case *abi.Format:
		flags.StringVar((*string)(target), name, "", description)
	case *abi.Render:
		flags.StringVar((*string)(target), name, "", description)
	case *bool:
		flags.BoolVar(target, name, false, description)
	case *int:
		flags.IntVar(target, name, 0, description)
	case *[]string:
		flags.StringSliceVar(target, name, nil, description)
	case *job.Queries:
		// A query may hold a comma, so the flag is repeated instead.
		flags.StringArrayVar((*[]string)(target), name, nil, description)
	case *job.Patterns:
		flags.StringArrayVar((*[]string)(target), name, nil, description)
	case **int:
		// Zero has a meaning, so the option is nil until it is given.
		flags.Func(name, description, func(text string) error {
			number, err := strconv.Atoi(text)
			*target = &number
			return err
		})
	default:
		panic(fmt.Sprintf("the flag --%s has the type %T, which addFlag does not know", name, target))
	}
	// The help shows no default for a flag whose default is empty.
	if flag := flags.Lookup(name); flag.DefValue == "[]" {
		flag.DefValue = ""
	}
}

// A namedValue is a flag's value, with the name that the help gives it.
type namedValue struct {
	pflag.Value
	name string
}

func (v namedValue) Type() string { return v.name }
