# The parts of the scheduler's property test, of which another test shares the short slices.
$(BUILD)/tests/unit/test_scheduler_properties: $(call objects,$(call sources,tests/model))
$(BUILD)/tests/unit/test_bulk_changes: $(call objects,tests/model/slices.c)

%/test_scheduler_properties %/test_bulk_changes: private override LDFLAGS += \
	-Wl,--wrap=clock_steady_ms -Wl,--wrap=slice_is_over
%/test_scheduler_properties: private override LDFLAGS += \
	-Wl,--wrap=fallocate64 -Wl,--wrap=posix_fallocate64
