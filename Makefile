PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
PYTEST := $(BIN)/python -m pytest --quiet --numprocesses auto
NATIVE := CMakeLists.txt $(wildcard tfmeta/_native/src/*.cpp tfmeta/_native/src/*/*)
# Generated code from this release loads without a warning on protobuf 4.25 to 7. It needs Python 3.11 or 3.12.
PROTOC := grpcio-tools==1.62.3 "setuptools<80"
FUZZ_SECONDS ?= 600

.PHONY: install demo test test-fallback test-heavy test-all test-peers test-install test-versions \
	lint protos check-protos bench fuzz clean

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml $(NATIVE)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(PIP) install --editable .
	$(BIN)/python -m compileall -q tfmeta
	touch $@

# A dependency group of pyproject.toml.
$(VENV)/.with-%: $(VENV)/.installed
	$(PIP) install $$($(BIN)/python scripts/requirements.py $*)
	touch $@

demo: install
	$(BIN)/python examples/demo.py

test: $(VENV)/.with-test
	$(PYTEST)

test-fallback: $(VENV)/.with-test
	TFMETA_NO_NATIVE=1 $(PYTEST)

test-heavy: $(VENV)/.with-test $(VENV)/.with-heavy
	$(PYTEST) --dist loadfile -m heavy

test-all: test test-fallback test-heavy

test-peers: $(VENV)/.with-test
	$(BIN)/python -m pytest --quiet -m peers

test-install: $(VENV)/.with-test
	$(BIN)/python -m pytest --quiet -m install

test-versions:
	scripts/test-versions

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv-protoc/.installed:
	$(PYTHON) -m venv .venv-protoc
	.venv-protoc/bin/python -m pip --quiet --disable-pip-version-check install $(PROTOC)
	touch $@

generate = .venv-protoc/bin/python -m grpc_tools.protoc -Iprotos --python_out=$(1) --pyi_out=$(1) protos/tfmeta/proto/*.proto

protos: .venv-protoc/.installed
	$(call generate,.)

check-protos: .venv-protoc/.installed
	rm -rf build/protos && mkdir -p build/protos
	$(call generate,build/protos)
	diff -r -x __init__.py -x __pycache__ build/protos/tfmeta/proto tfmeta/proto || { echo "stale: run make protos"; exit 1; }

bench: $(VENV)/.with-test
	$(BIN)/python -m benchmarks $(RACES)
	$(if $(RACES),,$(BIN)/python -m benchmarks.gate)

fuzz: $(VENV)/.with-test $(VENV)/.with-fuzz
	$(BIN)/python -m fuzz --seconds $(FUZZ_SECONDS) $(if $(FUZZ_SEED),--seed $(FUZZ_SEED))

clean:
	rm -rf build dist $(VENV) .venv-* .peers .bench-data
