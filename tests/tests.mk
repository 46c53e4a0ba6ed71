# Every tests/unit/test_*.c and tests/e2e/test_*.c is one cmocka program.
#   make test ONLY=shutdown           the programs whose path has one of these words
#   make test ONLY=jobs CASE='cat_*'  and, in them, the tests whose name matches
PACKAGES += libcmocka-dev jq procps util-linux
TEST_TIME_LIMIT ?= $(if $(SANITIZE),1200,600)

TEST_SOURCES := $(sort $(wildcard tests/e2e/test_*.c tests/unit/test_*.c))
TEST_PROGRAMS := $(TEST_SOURCES:%.c=$(BUILD)/%)
TEST_CHOSEN := $(foreach source,$(TEST_SOURCES),$(if $(ONLY),$(if $(strip \
	$(foreach word,$(ONLY),$(findstring $(word),$(source)))),$(source)),$(source)))
TEST_RESULTS := $(TEST_CHOSEN:%.c=$(BUILD)/%.result)
TEST_SUPPORT := $(BUILD)/obj/support.a
RUNNER_REPORTS := $(abspath $(BUILD))/tests/runner-reports

.PHONY: test test-asan test-tsan test-programs clear-runner-reports promtool

$(TEST_SUPPORT): $(call objects,$(call sources,tests/support))
	$(ARCHIVE)

# The archives come twice, for objects that another fragment adds to a program.
$(TEST_PROGRAMS): $(BUILD)/%: $(call objects,%.c tests/support/linked/case_filter.c) \
		$(TEST_SUPPORT) $(DAEMON) $(COMMON) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(filter %.a,$^) -lcmocka $(DAEMON_LIBS) $(LDLIBS) -lcsv

$(TEST_PROGRAMS:=.result): %.result: % clear-runner-reports
	@TEST_CASE='$(CASE)' tests/support/run-program $< $(TEST_TIME_LIMIT)

$(filter $(BUILD)/tests/e2e/%,$(TEST_PROGRAMS:=.result)): $(PROGRAMS)

clear-runner-reports:
	@rm -rf $(RUNNER_REPORTS) && mkdir -p $(RUNNER_REPORTS) && chmod 1777 $(RUNNER_REPORTS)

test-programs: $(TEST_PROGRAMS)

test: $(TEST_RESULTS) ## Run the tests; ONLY=word picks programs and CASE=pattern tests
	@tests/support/summarize $(RUNNER_REPORTS) $(TEST_RESULTS)

test-asan: ## Run the tests under AddressSanitizer and UBSan
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/asan SANITIZE=address,undefined test

test-tsan: ## Run the tests under ThreadSanitizer
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/tsan SANITIZE=thread test

# Installing Debian's prometheus would start a server, so the one program is unpacked instead.
promtool: $(BUILD)/promtool ## Fetch promtool, with which a test checks `execctl metrics`

$(BUILD)/promtool:
	mkdir -p $@.package && cd $@.package && apt-get -qq download prometheus
	dpkg-deb --fsys-tarfile $@.package/*.deb | tar -xO ./usr/bin/promtool >$@
	chmod +x $@ && rm -r $@.package

ifneq ($(SANITIZE),)
# A runner has no environment to tell it where reports go, so the place is linked in.
RUNNER_REPORTS_OBJECT := $(call objects,tests/support/linked/runner_reports.c)
$(RUNNER_REPORTS_OBJECT): CPPFLAGS += -DRUNNER_REPORTS='"$(RUNNER_REPORTS)"'
$(BUILD)/execgroup-runner: $(RUNNER_REPORTS_OBJECT)
endif

# GCC's shared UBSan ignores log_path when it is loaded beside ASan.
ifeq ($(findstring address,$(SANITIZE))$(findstring clang,$(CC)),address)
LDFLAGS += -static-libasan -static-libubsan
endif
