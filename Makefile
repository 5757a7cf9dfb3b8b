# Short names for the common jobs. Each installs what is missing first.
.PHONY: build demo test wheel lint clean

build:
	scripts/setup.sh build
	cmake --preset release
	cmake --build --preset release

demo:
	scripts/setup.sh demo
	cmake --preset release
	cmake --build --preset release --target warpglass --parallel $$(nproc)
	build/release/warpglass demo

test: build
	scripts/setup.sh test
	cmake --preset release
	cmake --build --preset release --target all tests
	ctest --preset release --parallel 2
	.venv/bin/python -m pytest -q

wheel:
	scripts/setup.sh build wheel
	scripts/build-wheel.sh

lint:
	scripts/setup.sh build test lint
	scripts/lint.sh

clean:
	rm -rf build
