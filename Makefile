# Where fetched libraries and test tools are kept.
TOOLS ?= $(CURDIR)/.tools
PREFIX ?= /usr/local

GOOS := $(shell go env GOOS)
PLATFORM := $(GOOS)/$(subst amd64,x64,$(shell go env GOARCH))
ONNXRUNTIME := $(TOOLS)/lib/$(if $(filter darwin,$(GOOS)),libonnxruntime.1.dylib,libonnxruntime.so.1)
NODE_TOOLS := $(TOOLS)/node/node_modules/.package-lock.json
LINTER := $(TOOLS)/bin/golangci-lint

export TIERCAST_TOOLS := $(TOOLS)
export ORT_DISABLE_TELEMETRY := 1

.PHONY: build demo install test lint model bench

build: $(ONNXRUNTIME)
	go build -trimpath -o bin/ ./cmd/tiercast
	install -m 644 $(ONNXRUNTIME) bin/

demo: build
	bin/tiercast demo

install: build
	install -d "$(PREFIX)/bin" "$(PREFIX)/lib/tiercast"
	install bin/tiercast "$(PREFIX)/bin/"
	install -m 644 $(ONNXRUNTIME) "$(PREFIX)/lib/tiercast/"

test: $(ONNXRUNTIME) $(NODE_TOOLS)
	TIERCAST_ONNXRUNTIME=$(ONNXRUNTIME) go test -trimpath ./...

lint: $(LINTER)
	go vet -trimpath ./...
	$(LINTER) run

# Rebuilds the base model from the public traces in DATA: see models/README.md.
model:
	go run -trimpath ./models/build -data "$(DATA)"

# Each folder of bench/ is a benchmark that also runs on its own: make bench-NAME DATA=DIR.
bench: $(patsubst bench/%/main.go,bench-%,$(wildcard bench/*/main.go))

bench-%: build
	TIERCAST_ONNXRUNTIME=$(ONNXRUNTIME) go run -trimpath ./bench/$* -data "$(DATA)"

$(ONNXRUNTIME):
	tools/fetch-onnxruntime $(PLATFORM) $@

$(NODE_TOOLS):
	mkdir -p $(TOOLS)/node
	cp tools/node/package.json tools/node/package-lock.json $(TOOLS)/node/
	npm ci --prefix $(TOOLS)/node --ignore-scripts --no-audit --no-fund --loglevel error

$(LINTER):
	GOBIN=$(TOOLS)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
