# make torture TEST_SEED=7 CASE=power_cuts: other jobs and moments, and one ordeal alone.
PACKAGES += strace e2fsprogs btrfs-progs mount sqlite3

TORTURE := $(BUILD)/tests/torture/full
TORTURE_PARTS := $(call objects,$(filter-out %/full.c,$(call sources,tests/torture)))

.PHONY: torture

$(BUILD)/tests/e2e/test_crash_torture: $(TORTURE_PARTS)

$(TORTURE): $(call objects,tests/torture/full.c tests/support/linked/case_filter.c) \
		$(TORTURE_PARTS) $(TEST_SUPPORT) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) -lcmocka -ljansson

torture: $(TORTURE) $(PROGRAMS) ## Run jobs under kills, I/O errors and power cuts (as root)
	TEST_CASE='$(CASE)' $(TORTURE)
