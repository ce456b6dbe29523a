# A thin front for CMake and the scripts. Each target first installs the packages that it lacks.
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PYTHON = /usr/bin/python3
# The test of installing makes a whole build, so it has the machine to itself.
PYTEST = $(PYTHON) -m pytest -n $(JOBS) --dist loadfile --ignore tests/test_install.py
MAKEFLAGS += --no-print-directory

.PHONY: all install package emulator demo test test-sanitized fuzz lint bench clean

# $(call build,DIRECTORY,TARGETS,CMAKE OPTIONS)
define build
	@cmake -S . -B $(1) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF $(3) $(CMAKE_FLAGS) >/dev/null
	@cmake --build $(1) --parallel $(JOBS) --target $(2)
endef

all:
	@scripts/install-packages build
	$(call build,build,all)

install: all
	cmake --install build --prefix "$(PREFIX:~/%=$(HOME)/%)"

package: all
	@scripts/install-packages package
	cd build && cpack

emulator:
	@scripts/install-packages build emulator
	$(call build,build,all)

demo: emulator
	@examples/demo

node_modules: package-lock.json
	@scripts/install-packages node
	npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

test: node_modules
	@scripts/install-packages build emulator test package
	$(call build,build,all unit_tests)
	$(PYTEST)
	$(PYTHON) -m pytest tests/test_install.py

# The same tests, with the host program under AddressSanitizer and UndefinedBehaviorSanitizer.
test-sanitized: emulator node_modules
	@scripts/install-packages test
	$(call build,build/sanitized,all unit_tests,-DMCUPERF_SANITIZE=ON)
	MCUPERF=build/sanitized/mcuperf $(PYTEST)

# A short seeded pass; or SECONDS_EACH=600, and perhaps ONLY=gmon.
fuzz: emulator
	@scripts/install-packages test fuzz
	$(call build,build/fuzz,fuzz,-DMCUPERF_SANITIZE=ON -DMCUPERF_FUZZ=ON -DCMAKE_C_COMPILER=clang)
	$(PYTHON) -m pytest -n $(JOBS) tests/fuzz/targets.py -k '$(ONLY)'

lint: node_modules
	@scripts/install-packages build emulator test lint
	$(call build,build,all)
	scripts/lint

bench: emulator node_modules
	@scripts/install-packages bench
	$(PYTHON) bench/benchmark.py $(ONLY)

clean:
	rm -rf build
