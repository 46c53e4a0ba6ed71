# A runner host looks for the runner beside the running program.
$(BUILD)/tests/unit/execgroup-runner: $(BUILD)/execgroup-runner
	@mkdir -p $(@D)
	ln -sf ../../execgroup-runner $@

$(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_runner*.c)): \
	| $(BUILD)/tests/unit/execgroup-runner
