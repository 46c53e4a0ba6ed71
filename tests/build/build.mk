.PHONY: build-test

build-test: ## Test builds with other compilers and flags, and the library from C++
	+tests/build/run $(BUILD)/build-test
