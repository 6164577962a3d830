# What a target installs goes under .tools, never globally.

# The suites that need more than Claude Code and Codex have a target of their own.
PACKAGES = $(shell go list ./... | grep -v -e /e2e/conformance -e /e2e/editors)

export CGO_ENABLED := 0

.PHONY: build test test-harnesses test-windows test-race lint bench release agents

build:
	go build -o bin/handoff ./cmd/handoff

# The suites build the binary themselves, so Go's test cache cannot tell that it has changed.
test: agents
	go test -count=1 -timeout 40m $(PACKAGES)

test-harnesses: agents
	scripts/install-harnesses
	go test -count=1 -timeout 20m ./e2e/conformance ./e2e/editors

test-windows:
	GOOS=windows GOARCH=amd64 go build -ldflags=-checklinkname=0 -overlay e2e/windows/wine/overlay.json -o bin/windows/handoff.exe ./cmd/handoff
	GOOS=windows GOARCH=amd64 go test -ldflags=-checklinkname=0 -count=1 -timeout 10m -exec "$(CURDIR)/scripts/with-wine" ./e2e/windows

test-race:
	CGO_ENABLED=1 go test -race -timeout 20m ./cmd/... ./internal/...

lint:
	go vet ./...
	GOOS=darwin go build -o /dev/null ./cmd/handoff
	GOOS=windows go build -o /dev/null ./cmd/handoff
	scripts/tool golangci-lint run
	scripts/lint-js

bench: agents
	go test -run '^$$' -bench . -benchtime 1x -timeout 90m ./bench

# Builds the archives and the .deb of every platform into dist, and publishes nothing.
release:
	scripts/tool goreleaser release --snapshot --clean

agents:
	@scripts/install-agents
