# Every tests/upgrade/test_*.c starts with the last release and upgrades it to this tree.
# ONLY and CASE work as for `make test`.
RELEASE_COMMIT := 6d57f7589e586f1aae2a131d3f67cb6796d72ff9
# The release needs libini_config.
PACKAGES += git libini-config-dev

RELEASE := $(BUILD)/release
UPGRADE_SOURCES := $(wildcard tests/upgrade/test_*.c)
UPGRADE_PROGRAMS := $(UPGRADE_SOURCES:%.c=$(BUILD)/%)
UPGRADE_RESULTS := $(foreach program,$(UPGRADE_PROGRAMS),$(if $(strip $(if $(ONLY), \
	$(foreach word,$(ONLY),$(findstring $(word),$(notdir $(program)))),all)),$(program).result))

.PHONY: upgrade-test

# It is built by its own Makefile, without this build's sanitizers and -Werror.
$(RELEASE)/$(RELEASE_COMMIT):
	@git cat-file -e $(RELEASE_COMMIT) || \
		{ echo "The release is built from history: use a clone that is not shallow." >&2; exit 1; }
	rm -rf $(RELEASE) && mkdir -p $(RELEASE)
	git archive $(RELEASE_COMMIT) | tar -x -C $(RELEASE)
	$(MAKE) -C $(RELEASE) BUILD=build SANITIZE= CI= CFLAGS=-O1 LDFLAGS= CTL_LIBS=-ljansson \
		build/execgroupd build/execgroup-runner build/execctl
	touch $@

$(UPGRADE_PROGRAMS): $(BUILD)/%: $(call objects,%.c tests/support/linked/case_filter.c \
		$(filter-out $(UPGRADE_SOURCES),$(call sources,tests/upgrade))) $(TEST_SUPPORT) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) -lcmocka -ljansson

$(UPGRADE_PROGRAMS:=.result): %.result: % $(PROGRAMS) $(RELEASE)/$(RELEASE_COMMIT) \
		clear-runner-reports
	@TEST_CASE='$(CASE)' tests/support/run-program $< $(TEST_TIME_LIMIT)

test-programs: $(UPGRADE_PROGRAMS)

upgrade-test: $(UPGRADE_RESULTS) ## Upgrade the last release to this tree in mid-work
	@tests/support/summarize $(RUNNER_REPORTS) $(UPGRADE_RESULTS)
