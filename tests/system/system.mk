.PHONY: system-test

system-test: deb ## Test the package and `make install` under real systemd; ONLY= and CASE= as for test
	etc/install-packages debootstrap systemd-container
	ONLY='$(ONLY)' CASE='$(CASE)' tests/system/run $(BUILD)
