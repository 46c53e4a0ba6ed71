.PHONY: system-test

system-test: deb ## Test the package and `make install` under real systemd, in a container
	etc/install-packages debootstrap systemd-container
	ONLY='$(ONLY)' CASE='$(CASE)' tests/system/run $(BUILD)
