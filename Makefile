# Short names for the common jobs. Each installs what is missing first.
.PHONY: build demo test lint clean

build:
	scripts/setup.sh build
	cmake --preset release
	cmake --build --preset release

demo: build
	build/release/warpglass demo

test: build
	scripts/setup.sh test
	cmake --preset release
	cmake --build --preset release --target all tests
	ctest --preset release --parallel 2
	.venv/bin/python -m pytest -q

lint:
	scripts/setup.sh build test lint
	scripts/lint.sh

clean:
	rm -rf build
