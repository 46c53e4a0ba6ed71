# Each check of each file leaves a stamp, so `make -j lint` works and repeats only what changed.
PACKAGES += clang clang-format clang-tidy shellcheck

LINT_FOLDERS := $(wildcard lib daemon ctl tests etc systemd debian docs .ci)
LINT_C := $(sort $(shell find $(LINT_FOLDERS) -name '*.[ch]'))
LINT_SCRIPTS := $(sort $(shell grep -rlIzP '\A(\x23!.*\b(ba)?sh\b|\x23 shellcheck shell=)' \
	$(LINT_FOLDERS)))
LINT_PRODUCT := $(filter lib/% daemon/% ctl/%,$(LINT_C))
LINT_STAMPS := $(addprefix $(BUILD)/lint/,$(LINT_C:=.format) $(LINT_SCRIPTS:=.shellcheck) includes calls \
	$(addsuffix .tidy,$(filter %.c,$(LINT_C))) $(addsuffix .analyze,$(filter %.c,$(LINT_PRODUCT))))
# The runner uses vfork on purpose: posix_spawn cannot drop privileges.
ANALYZER := --analyze --analyzer-output text -Xclang -analyzer-werror \
	-Xclang -analyzer-disable-checker=security.insecureAPI.vfork,unix.Vfork
STAMP = mkdir -p $(@D) && touch $@

.PHONY: lint format

lint: $(LINT_STAMPS) ## Check layout, static analysis, scripts, and that includes and calls run one way

format: ## Lay out all C files
	clang-format -i $(LINT_C)

$(BUILD)/lint/%.format: % .clang-format
	@clang-format --dry-run --Werror $<
	@$(STAMP)

$(BUILD)/lint/%.tidy: % .clang-tidy
	@echo clang-tidy $<
	@mkdir -p $(@D) && $(CC) $(LANGUAGE) -MM -MP -MT '$@ $(@:.tidy=.analyze)' -MF $@.d $<
	@clang-tidy --quiet $< -- $(LANGUAGE) -fno-caret-diagnostics
	@$(STAMP)

$(BUILD)/lint/%.analyze: %
	@echo clang --analyze $<
	@clang $(ANALYZER) $(LANGUAGE) -o /dev/null $<
	@$(STAMP)

$(BUILD)/lint/%.shellcheck: %
	@shellcheck --external-sources --source-path=SCRIPTDIR $<
	@$(STAMP)

$(BUILD)/lint/includes: tests/support/check-includes $(LINT_PRODUCT)
	@$^
	@$(STAMP)

# Of the daemon; the runner is another program.
$(BUILD)/lint/calls: tests/support/check-calls $(call objects,$(filter-out daemon/runner/program/%, \
		$(filter daemon/%.c,$(LINT_PRODUCT))))
	@$^
	@$(STAMP)

-include $(wildcard $(filter %.tidy.d,$(LINT_STAMPS:=.d)))
