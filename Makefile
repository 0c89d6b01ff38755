# Each target installs what it needs first (see scripts/setup).

.PHONY: run test test-install memcheck soak bench lint

# Verifies the bundled switch with an optimised build.
run:
	@scripts/setup
	cargo run --release --locked -- run switch --cycles 400000

test:
	@scripts/setup test
	cargo test --workspace --locked --no-fail-fast

# The commands of the manual that build Pinwright again.
test-install:
	@scripts/setup test
	cargo test --workspace --locked --test docs -- --ignored

# The tests of the bridge to C++, under Valgrind.
VALGRIND = 'valgrind', '--quiet', '--error-exitcode=1', '--leak-check=full', \
  '--show-leak-kinds=definite', '--errors-for-leak-kinds=definite'
memcheck:
	@scripts/setup test
	cargo test --workspace --locked --test model --test projects \
	  --config "target.'cfg(all())'.runner = [$(VALGRIND)]"

# The long sweeps that `make test` leaves out.
soak:
	@scripts/setup test
	cargo test --workspace --locked --no-fail-fast --profile soak --tests -- --ignored
	scripts/check-install

# Runs each benches/*/run, or only those named: make bench BENCHES=start
BENCHES = $(patsubst benches/%/run,%,$(wildcard benches/*/run))
bench:
	@scripts/setup test
	cargo build --release --locked
	@set -e; for name in $(BENCHES); do \
	  echo "== $$name"; \
	  PINWRIGHT="$${CARGO_TARGET_DIR:-$(CURDIR)/target}/release/pinwright" benches/$$name/run; \
	done

lint:
	@scripts/setup lint
	scripts/lint
