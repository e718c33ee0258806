# docs/development.md describes the targets and their variables.

GO      ?= go
PREFIX  ?= /usr/local
DESTDIR ?=
# An archive of the source has no git history to describe.
VERSION ?= $(or $(shell test -e .git && git describe --tags --always --dirty 2>/dev/null),dev)

# Set on the command line only: such names are common in the environment.
DATA       = bole-data
FILE       =
DSN        =
CONFIG     = data/bole.yaml
HTTP       =
ROWS       = 1000000
MEGABYTES  = 2000
FUZZTIME   = 10s
TESTFLAGS  =
BENCHFLAGS =
ON         = profiles
PEERS      = $(PEERS_$(ON))
QUERIES    =
KEEP       =
FAULTS     = 200
SEED       =
OPENSEARCH =

PEERS_profiles := meilisearch,opensearch,bole-opensearch,sphinx
PEERS_texts    := opensearch

GOLANGCI_VERSION := v2.15.0
GOLANGCI_LINT    ?= .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
PEER_BIN         ?= .tools/peers/bin
MYSQL_BIN        ?= .tools/mysql/bin
TSC              := scripts/tsc/node_modules/.bin/tsc

# gojieba is C++ and the SQLite driver is C.
export CGO_ENABLED := 1
# Makes gin encode with sonic.
TAGS := sonic

GOOS   := $(shell $(GO) env GOOS)
GOARCH := $(shell $(GO) env GOARCH)

LDFLAGS := -X main.version=$(VERSION)
ifeq ($(GOOS),linux)
# The programs then need only the C library. Some distributions package the
# static C++ library apart from the compiler, so it is used where it exists.
ifneq ($(wildcard $(shell $(shell $(GO) env CXX) -print-file-name=libstdc++.a 2>/dev/null)),)
LDFLAGS += -extldflags "-static-libstdc++ -static-libgcc"
endif
endif

DICT_DIR := index/internal/analysis/dict
DICT     := $(DICT_DIR)/jieba.dict.utf8 $(DICT_DIR)/hmm_model.utf8
JIEBA    := github.com/yanyiwu/gojieba
ARCHIVE  := bole-$(VERSION)-$(GOOS)-$(GOARCH)

# $(call option,flag,VARIABLE) is the flag with the variable's text as one
# shell word, or nothing. The text is not expanded: a password may hold $ or '.
option = $(if $(value $2),$1 '$(subst ','\'',$(value $2))')
unexport DSN FILE

.PHONY: build dict run test test-short test-mysql s3 opensearch lint fuzz chaos bench bench-documents bench-logs race install dist clean
.DELETE_ON_ERROR:

build: dict
	$(GO) build -tags $(TAGS) -ldflags '$(LDFLAGS)' -o bin/ ./cmd/bole ./cmd/doc2db

dict: $(DICT)

# go:embed cannot reach into another module, so the files are copied here.
$(DICT): go.mod
	@$(GO) mod download $(JIEBA)
	@mkdir -p $(DICT_DIR)
	install -m 644 "$$($(GO) list -m -f '{{.Dir}}' $(JIEBA))/deps/cppjieba/dict/$(@F)" $@

# The sample goes only into a new SQLite file, where it cannot mix with real rows.
# The sample logs go only with it, into a new store and under the sample config.
run: build
ifneq ($(value FILE),)
	@bin/doc2db $(call option,-data_dir,DATA) $(call option,-dsn,DSN) $(call option,,FILE)
else ifeq ($(value DSN)$(value BOLE_DSN),)
ifeq ($(value CONFIG),data/bole.yaml)
	@test -e '$(DATA)/bole.db' || test -e '$(DATA)/logs' || { \
		sample=$$(mktemp -d) && trap 'rm -rf "$$sample"' EXIT && \
		$(GO) run ./scripts/logcorpus -streams app "$$sample" && \
		bin/bole logs add $(call option,-data_dir,DATA) $(call option,-config,CONFIG) -stream app "$$sample"; }
endif
	@test -e '$(DATA)/bole.db' || bin/doc2db $(call option,-data_dir,DATA) data/doc.txt
endif
	@exec bin/bole up $(call option,-data_dir,DATA) $(call option,-dsn,DSN) $(call option,-config,CONFIG) $(call option,-http,HTTP)

# The test cache cannot see the sources of the programs that process tests build.
test: dict
	PATH='$(CURDIR)/.tools/s3/bin':"$$PATH" $(GO) test -tags $(TAGS) -race -count=1 -timeout 30m $(TESTFLAGS) ./...

# No short test builds a program, so the test cache is safe here.
test-short: dict
	$(GO) test -tags $(TAGS) -short $(TESTFLAGS) ./...

# Debian 12's rclone is too old to serve S3.
s3: .tools/s3/bin/rclone

.tools/s3/bin/rclone:
	@command -v micromamba >/dev/null || { echo "install micromamba, which fetches rclone, or put rclone 1.65 or later in .tools/s3/bin" >&2; exit 1; }
	micromamba create -y -q -p '$(CURDIR)/.tools/s3' -c conda-forge rclone

# BOLE_TEST_OPENSEARCH names a conda environment that has it already.
opensearch: $(if $(BOLE_TEST_OPENSEARCH),,.tools/opensearch/libexec/opensearch/bin/opensearch)

.tools/opensearch/libexec/opensearch/bin/opensearch:
	@command -v micromamba >/dev/null || { echo "install micromamba, which fetches OpenSearch, or set BOLE_TEST_OPENSEARCH to a conda environment that has it" >&2; exit 1; }
	micromamba create -y -q -p '$(CURDIR)/.tools/opensearch' -c conda-forge opensearch=3

test-mysql: dict $(MYSQL_BIN)/mysqld
	BOLE_TEST_MYSQL='$(abspath $(MYSQL_BIN))' $(GO) test -tags $(TAGS) -race -count=1 -timeout 30m -run '^TestFollow|OnServer' $(TESTFLAGS) ./index ./cmd/bole ./common/table

.tools/mysql/bin/mysqld:
	@command -v micromamba >/dev/null || { echo "install micromamba, which fetches MySQL, or set MYSQL_BIN to a folder that has mysqld and mysqldump" >&2; exit 1; }
	micromamba create -y -q -p '$(CURDIR)/.tools/mysql' -c conda-forge mysql-server mysql-client

lint: dict $(TSC) $(filter .tools/%,$(GOLANGCI_LINT))
	$(TSC) -p scripts/tsc
	$(GO) vet -tags $(TAGS) ./...
	$(GOLANGCI_LINT) run

.tools/golangci-lint-%/golangci-lint:
	GOBIN='$(CURDIR)/$(@D)' $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

$(TSC): scripts/tsc/package-lock.json
	@command -v npm >/dev/null || { echo "checking the page's types needs npm (on Debian, apt-get install npm)" >&2; exit 1; }
	cd scripts/tsc && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

fuzz: dict
	GO='$(GO)' sh scripts/fuzz.sh $(TAGS) $(FUZZTIME)

chaos: build
	@$(GO) run -tags $(TAGS) ./scripts/chaos -bin bin -faults $(FAULTS) $(call option,-seed,SEED) $(call option,-opensearch,OPENSEARCH)

bench: build
	@$(GO) run -tags $(TAGS) ./scripts/bench -bin bin -rows $(ROWS) $(call option,-file,FILE) $(call option,-dsn,DSN) $(BENCHFLAGS)

bench-documents: build
	BOLE_BIN='$(CURDIR)/bin' $(GO) test -tags $(TAGS) ./doc2db -run '^$$' -bench Documents -benchtime 1x

bench-logs: build
	@$(GO) run -tags $(TAGS) ./scripts/bench -logs -bin bin -megabytes $(MEGABYTES) $(call option,-keep,KEEP) $(call option,-file,FILE) $(BENCHFLAGS)

race: build $(if $(findstring meilisearch,$(PEERS)),$(PEER_BIN)/meilisearch) $(if $(findstring opensearch,$(PEERS)),opensearch) $(if $(findstring sphinx,$(PEERS)),sphinx)
	$(if $(PEERS_$(ON)),,$(error ON is profiles or texts))
	@$(GO) run -tags $(TAGS) ./scripts/bench -race $(if $(filter texts,$(ON)),-texts) -bin bin -rows $(ROWS) -peers '$(PEERS)' -peer_bin '$(PEER_BIN)' \
		$(call option,-query_file,QUERIES) $(call option,-keep,KEEP) $(call option,-file,FILE) $(call option,-dsn,DSN) $(BENCHFLAGS)

.tools/peers/bin/meilisearch:
	@command -v micromamba >/dev/null || { echo "install micromamba, which fetches Meilisearch, or leave it out with PEERS=opensearch,sphinx" >&2; exit 1; }
	micromamba create -y -q -p '$(CURDIR)/.tools/peers' -c conda-forge meilisearch

.PHONY: sphinx
sphinx:
	@command -v searchd >/dev/null || { apt-get update && apt-get install -y --no-install-recommends sphinxsearch; } || \
		{ echo "install Debian's sphinxsearch as root, or leave it out with PEERS=meilisearch,opensearch" >&2; exit 1; }

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin' '$(DESTDIR)$(PREFIX)/share/doc/bole'
	install -m 755 bin/bole bin/doc2db '$(DESTDIR)$(PREFIX)/bin'
	install -m 644 LICENSE NOTICE '$(DESTDIR)$(PREFIX)/share/doc/bole'

dist: build
	rm -rf dist/$(ARCHIVE)
	mkdir -p dist/$(ARCHIVE)/bin
	cp bin/bole bin/doc2db dist/$(ARCHIVE)/bin
	cp -R $(wildcard README*.md) LICENSE NOTICE docs data dist/$(ARCHIVE)
	tar -C dist -czf dist/$(ARCHIVE).tar.gz $(ARCHIVE)
	rm -rf dist/$(ARCHIVE)
	@echo dist/$(ARCHIVE).tar.gz

# The data folder stays: it may hold the only copy of imported rows.
clean:
	rm -rf bin dist .tools scripts/tsc/node_modules $(DICT_DIR)
