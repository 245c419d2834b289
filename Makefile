# Needs Python 3.11 or newer, git and make. Everything else is installed into .venv.

PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
QUESTION := why did we stop using floats for prices?

INSTALL := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: help demo test faults e2e exchange windows tutorial installs wheels lint bench real generated pins

help:
	@echo "make demo       search the bundled sample, in a scratch home under .demo/"
	@echo "make test       run the tests; ARGS goes to pytest"
	@echo "make faults     kill afore 25 times at each kind of work, and try every other fault (Linux)"
	@echo "make e2e        run real agents against a mock model; AGENTS picks some, see e2e/README.md"
	@echo "make exchange   exchange through a real S3 server and sshd, with kills; needs micromamba (Linux)"
	@echo "make windows    install afore for a Windows Python under Wine, and try it; see docs/platforms.md"
	@echo "make tutorial   follow docs/tutorial.md in a scratch home, from its install of HEAD on"
	@echo "make installs   install a wheel and a git URL with pip, pipx and uv, and try each"
	@echo "make wheels     check that every dependency has a wheel for each promised platform"
	@echo "make lint       check style, types, layers and the project's own records"
	@echo "make bench      time afore beside its peers; ARGS goes to python -m bench.speed"
	@echo "make real       score afore on real history; needs CLONES and LABELS, see docs/benchmarks.md"
	@echo "make generated  rewrite docs/reference.md, and add to the snapshot of the public surface"
	@echo "make pins       rewrite constraints.txt; ARGS=--upgrade takes the newest versions"

demo: $(VENV)/.installed
	@rm -rf .demo
	@"$(BIN)/python" -m sample .demo/home
	@ln -s ../sample/afore.sh .demo/afore
	@ln -s "$(BIN)" .demo/bin
	@printf '\n$$ afore search "%s"\n\n' "$(QUESTION)"
	@.demo/afore search "$(QUESTION)"
	@printf '\nTry more. .demo/afore is afore in the sample home, and reads none of your history.\n'
	@echo '  .demo/afore search "UnicodeEncodeError on the printer"'
	@echo '  .demo/afore show prices-are-integer-cents'
	@echo '  .demo/afore list sessions'

test: $(VENV)/.installed-dev
	"$(BIN)/pytest" -n auto $(ARGS)

faults: $(VENV)/.installed-dev
	KILLS_EACH=25 "$(BIN)/pytest" tests/faults -rP $(ARGS)

e2e: $(VENV)/.installed-dev
	"$(BIN)/pytest" e2e -p no:randomly --agents "$(AGENTS)" $(ARGS)

exchange: $(VENV)/.installed-exchange $(VENV)/seaweedfs/bin/weed
	WEED="$(abspath $(VENV))/seaweedfs/bin/weed" \
		"$(BIN)/pytest" tests/exchange/real_servers.py -p no:randomly $(ARGS)

windows: $(VENV)/.installed-dev
	e2e/windows/prepare.sh "$(BIN)" .wine
	PATH="$$PATH:/usr/sbin:/sbin" unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' sh \
		"$(BIN)/pytest" e2e/windows --confcutdir e2e/windows -p no:randomly $(ARGS)

tutorial: $(VENV)/.installed-dev
	"$(BIN)/pytest" tests/whole_tutorial.py $(ARGS)

installs: $(VENV)/.installed
	scripts/installs.sh "$(BIN)/python"

wheels: $(VENV)/.installed-dev
	"$(BIN)/python" -m scripts.wheels

lint: $(VENV)/.installed-dev
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy" src bench sample scripts
	"$(BIN)/lint-imports"
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
		HOME="$$scratch" AFORE_HOME="$$scratch/.afore" "$(BIN)/afore" check

bench: $(VENV)/pyvenv.cfg
	"$(BIN)/python" -m bench.speed $(ARGS)

real: $(VENV)/.installed
	@test -n "$(CLONES)" -a -n "$(LABELS)" || { echo "Name two folders: make real CLONES=... LABELS=..." >&2; exit 2; }
	"$(BIN)/python" -m bench.real "$(CLONES)" "$(LABELS)" $(ARGS)

generated: $(VENV)/.installed-dev
	"$(BIN)/python" -m scripts.reference
	"$(BIN)/python" -m scripts.surface

# --universal resolves once for every system and every Python from 3.11 on.
pins: $(VENV)/pyvenv.cfg
	$(INSTALL) "uv>=0.13,<0.14"
	"$(BIN)/uv" pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--quiet --no-annotate --custom-compile-command "make pins" -o constraints.txt $(ARGS)

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("afore needs Python 3.11 or newer. Name one: make PYTHON=python3.11")'
	@$(PYTHON) -m venv "$(VENV)" || { rm -f "$@"; exit 1; }

$(VENV)/.installed: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	@echo "Installing afore into $(VENV)"
	@$(INSTALL) -e .
	@touch "$@"

$(VENV)/.installed-dev: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	@echo "Installing afore and its development tools into $(VENV)"
	@$(INSTALL) -e ".[dev]"
	@touch "$@" "$(VENV)/.installed"

$(VENV)/.installed-exchange: $(VENV)/.installed-dev
	@echo "Installing the extra for S3 and SFTP into $(VENV)"
	@$(INSTALL) -e ".[exchange]"
	@touch "$@"

$(VENV)/seaweedfs/bin/weed: | $(VENV)/pyvenv.cfg
	@command -v micromamba >/dev/null || { echo "SeaweedFS comes from conda-forge. Install micromamba first." >&2; exit 2; }
	micromamba create --quiet --yes --prefix "$(abspath $(VENV))/seaweedfs" -c conda-forge "seaweedfs=4.18"
