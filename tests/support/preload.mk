# A library that tests preload into the daemon. It is never instrumented.
$(BUILD)/slow_names.so: tests/support/preload/slow_names.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O1 -shared -fPIC -o $@ $<

$(BUILD)/tests/e2e/test_name_service: | $(BUILD)/slow_names.so
