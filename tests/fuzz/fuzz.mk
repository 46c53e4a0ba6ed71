# Every tests/fuzz/NAME.c is a libFuzzer target, with its first inputs in tests/fuzz/seeds/NAME/.
# What it learns stays in $(BUILD)/fuzz/corpus/NAME/, and what breaks it in $(BUILD)/fuzz/NAME-*.
FUZZ_PACKAGES := clang libclang-rt-dev llvm libcmocka-dev
FUZZ_SECONDS ?= 120
FUZZ_NAMES := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_RUNS := $(addprefix fuzz-,$(FUZZ_NAMES))

.PHONY: fuzz fuzz-deps $(FUZZ_RUNS)

fuzz: ## Fuzz each parser for FUZZ_SECONDS under ASan and UBSan; ONLY=name picks targets
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=clang \
		SANITIZE=fuzzer-no-link,address,undefined $(addprefix fuzz-,$(or $(ONLY),$(FUZZ_NAMES)))

fuzz-deps: ## Install the Debian packages for fuzzing
	etc/install-packages $(FUZZ_PACKAGES)

$(BUILD)/fuzzers/%: $(call objects,tests/fuzz/%.c tests/support/simulation.c) \
		$(CTL) $(DAEMON) $(COMMON) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -lcmocka -lcsv $(DAEMON_LIBS)

$(BUILD)/fuzzers/inputs: private override LDFLAGS += -Wl,--wrap=exit
$(BUILD)/fuzzers/request: private override LDFLAGS += -Wl,--wrap=background_run

# The daemon's log would drown libFuzzer's, which keeps a descriptor of its own.
$(FUZZ_RUNS): fuzz-%: $(BUILD)/fuzzers/%
	@mkdir -p $(BUILD)/corpus/$*
	CMOCKA_TEST_ABORT=1 $< -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -timeout=20 \
		-close_fd_mask=2 -verbosity=0 -print_final_stats=1 -artifact_prefix=$(BUILD)/$*- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		$(BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*)
