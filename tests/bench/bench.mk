# make bench ROWS='each keys'   only these rows; ROWS=help lists them
#            CASE=cancel        only these cases of the row neighbours
#            REPEATS=5          each row this many times
#            SCALE=0.01         a hundredth of the work, to see that the rows run
#            SYNC_DELAY=15      this many milliseconds more for each sync, ours and a peer's
#            BENCH_FOLDER=DIR   on the disk that holds DIR
BENCH_PACKAGES += task-spooler parallel beanstalkd python3-numpy
BENCH_FOLDER ?= /var/tmp

BENCH_LIBRARY := $(if $(filter library,$(or $(ROWS),library)), \
	$(addprefix $(BUILD)/bench/library/,group-bench NettyBench.class))

.PHONY: bench bench-deps

$(BUILD)/bench/bench: $(call objects,$(call sources,tests/bench)) $(CTL) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) -ljansson -lsqlite3 -lm -pthread

# It times installed copies, as it does of the peers: a file fresh from the linker starts more slowly.
bench: $(PROGRAMS) $(BUILD)/slow_syncs.so $(BUILD)/bench/bench $(BENCH_LIBRARY) ## Measure against xargs, tsp and others; ROWS=help lists the rows
	@install -t $(BUILD)/bench $(PROGRAMS) tests/bench/python/*
	@SLOW_SYNCS='$(abspath $(BUILD))/slow_syncs.so' BENCH_SYNC_DELAY='$(SYNC_DELAY)' BENCH_CASE='$(CASE)' \
		BENCH_LIBRARY='$(abspath tests/bench/library/compare $(LIBRARY_BENCH)) $(NETTY_JARS)' \
		$(BUILD)/bench/bench $(BUILD)/bench $(BENCH_FOLDER) $(or $(SCALE),1) $(or $(REPEATS),0) $(ROWS)

bench-deps: ## Install the Debian packages that `make bench` compares with
	etc/install-packages $(BENCH_PACKAGES)
