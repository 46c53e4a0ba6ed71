DEBIAN_RELEASE ?= bookworm
RELEASED_SOURCE := $(BUILD)/released-source

.PHONY: system-test

system-test: ## Test the package and `make install` under real systemd; DEBIAN_RELEASE=trixie for 13
	etc/install-packages debootstrap e2fsprogs git qemu-system-x86 systemd-container
	rm -rf $(RELEASED_SOURCE) && mkdir -p $(RELEASED_SOURCE)
	git archive $(RELEASE_COMMIT) | tar -x -C $(RELEASED_SOURCE)
	ONLY='$(ONLY)' CASE='$(CASE)' tests/system/run $(BUILD) $(DEBIAN_RELEASE) $(RELEASED_SOURCE)
