# Libraries that tests preload into the daemon. They are never instrumented.
$(BUILD)/slow_%.so: tests/support/preload/slow_%.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O1 -shared -fPIC -o $@ $<

$(BUILD)/tests/e2e/test_name_service $(BUILD)/tests/e2e/test_schedule_methods: | $(BUILD)/slow_names.so
