package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/grotto-run/grotto/abi"
	"github.com/grotto-run/grotto/internal/advice"
	"github.com/grotto-run/grotto/internal/policy"
)

// A durationFlag sets a number of milliseconds.
type durationFlag struct{ milliseconds *int }

func (durationFlag) Type() string { return "duration" }

func (f durationFlag) String() string {
	if *f.milliseconds == 0 {
		return ""
	}
	return (time.Duration(*f.milliseconds) * time.Millisecond).String()
}

func (f durationFlag) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if err != nil || duration < time.Millisecond {
		return errors.New("give a time with its unit, such as 500ms, 30s or 2m")
	}
	*f.milliseconds = int(duration.Milliseconds())
	return nil
}

// A sizeFlag sets a number of MiB.
type sizeFlag struct{ mebibytes *int }

func (sizeFlag) Type() string { return "size" }

func (f sizeFlag) String() string {
	if *f.mebibytes == 0 {
		return ""
	}
	return strconv.Itoa(*f.mebibytes) + "MiB"
}

func (f sizeFlag) Set(text string) error {
	text = strings.ToLower(text)
	digits := strings.TrimRight(text, "gmib ")
	number, err := strconv.ParseFloat(digits, 64)
	scales := map[string]float64{"": 1, "m": 1, "mb": 1, "mib": 1, "g": 1024, "gb": 1024, "gib": 1024}
	scale := scales[strings.TrimSpace(text[len(digits):])]
	if size := number * scale; err == nil && size >= 1 && size < 1<<30 {
		*f.mebibytes = int(size)
		return nil
	}
	return errors.New("give a size of at least 1MiB, such as 256MiB or 1GiB")
}

func (a *app) jsonFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.json, "json", false, "print JSON, for a failure too")
}

func (a *app) yesFlag(command *cobra.Command) {
	command.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask")
}

// permissionFlags adds the PERMISSIONS flags, and returns a function that reads them.
// To revoke a secret its name is enough.
func permissionFlags(command *cobra.Command, revoking bool) func() (abi.Permissions, error) {
	var p abi.Permissions
	var secrets, credentials []string
	flags := command.Flags()
	flags.StringArrayVar(&p.Net, "net", nil, "public hosts, as a `rule`: [METHOD ][scheme://]host[:port][/path]")
	flags.StringArrayVar(&p.LAN, "lan", nil, "one host that may be private, as a `rule`: http://wiki.corp:8090")
	flags.StringArrayVar(&p.Env, "env", nil, "a variable whose value it may read, by `name`")
	flags.StringArrayVar(&secrets, "secret", nil,
		"a variable that it may send but not read: `NAME@HOST`[,header=H|,query=P|,body=F]; HOST may be a rule")
	flags.StringArrayVar(&credentials, "credential", nil, "a credential that the manifest declares, by `name`")
	flags.StringArrayVar(&p.Call, "call", nil, "a plugin, by `name` or as configured:TYPE, that may use its own grant when called")
	flags.StringArrayVar(&p.Functions, "function", nil, "a function of a Go program that embeds grotto, by `name`")
	// The command has no such functions. The flag lets it keep, and revoke, the grants of a package that asks for some.
	flags.Lookup("function").Hidden = true
	var storage abi.Storage
	flags.Var(sizeFlag{&storage.MaxMiB}, "storage", "room for data that outlives a call, as a `size`: 10MiB")
	if revoking {
		flags.Lookup("storage").NoOptDefVal = "1MiB"
		flags.Lookup("storage").Usage = "its storage, of any size; what it stored is kept until it is removed"
	}
	return func() (abi.Permissions, error) {
		if storage.MaxMiB > 0 {
			p.Storage = &storage
		}
		p.Secrets = map[string]abi.Secret{}
		for _, text := range secrets {
			if revoking && !strings.Contains(text, "@") {
				text += "@any"
			}
			name, secret, err := advice.ParseSecret(text)
			if err != nil {
				return p, err
			}
			p.Secrets = policy.Merge(p, abi.Permissions{Secrets: map[string]abi.Secret{name: secret}}).Secrets
		}
		err := policy.Check(p)
		// Each has only its name, until the manifest is read.
		p.Credentials = map[string]abi.Credential{}
		for _, name := range credentials {
			p.Credentials[name] = abi.Credential{}
		}
		return p, err
	}
}
