.PHONY: build test leaks eval compat bench bench-goja fuzz dist ci

build: ## the program, as bin/grotto
	CGO_ENABLED=0 go build -o bin/grotto ./cmd/grotto

test: ## needs only Go
	go test ./...

leaks: ## shows that the leak test finds known faults, and then searches ten times as far as usual
	GROTTO_TEST_FAULTS=1 GROTTO_TEST_SEEDS=600 go test -count=1 -timeout 1h ./runtime/leak

eval: ## extraction on the labelled pages, and ask on the judged questions
	go run ./internal/tools/eval
	go run ./internal/tools/askeval

compat: .ci/npm/node_modules ## npm libraries in the sandbox, against Node
	GROTTO_CI=1 go test -count=1 -v ./internal/tools/compat

BENCH = .
# It needs Linux, wrk, GNU time and micromamba.
bench: build .ci/npm/node_modules .ci/peers/node_modules .ci/peers/quickjs ## grotto beside Node, Deno, workerd and QuickJS
	go test -p 1 -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 1h ./internal/tools/bench ./internal/tools/faults ./sandbox/internal/qjs

bench-goja: .ci/npm/node_modules ## a Go program's call of an export beside goja, and the binaries' sizes
	cd internal/tools/bench/goja && go test -run '^$$' -bench . -benchtime 1x

FUZZTIME = 2m
fuzz: ## each fuzzer in turn
	grep -ro --include '*_test.go' '^func Fuzz\w*' internal runtime sandbox | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x "./$$(dirname $$file)" || exit; done

dist: ## release archives, in dist/
	go run ./internal/tools/dist

ci:
	.ci/run

%/node_modules: %/package.json
	npm install --prefix $* --ignore-scripts --no-package-lock --no-audit --no-fund
	touch $@

.ci/peers/quickjs:
	micromamba create --yes --quiet --prefix "$(CURDIR)/$@" --channel conda-forge quickjs=2025.09.13
