BENCH_PACKAGES += default-jdk-headless libnetty-java libtbb-dev libglib2.0-dev

LIBRARY_BENCH := $(BUILD)/bench/library
NETTY_JARS := /usr/share/java/netty-common.jar:/usr/share/java/netty-buffer.jar
NETTY_JARS := $(NETTY_JARS):/usr/share/java/netty-transport.jar:/usr/share/java/jctools-core.jar

.PHONY: bench-library

$(LIBRARY_BENCH)/group-bench: $(call objects,tests/bench/library/group_bench.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -pthread

$(LIBRARY_BENCH)/NettyBench.class: tests/bench/library/NettyBench.java
	javac -cp $(NETTY_JARS) -d $(@D) $<

$(LIBRARY_BENCH)/pool-group: $(call objects,$(addprefix tests/bench/library/pool_,bench.c group.c)) \
		$(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -pthread

$(LIBRARY_BENCH)/pool-tbb: PEER := tbb
$(LIBRARY_BENCH)/pool-glib: PEER := glib-2.0
$(LIBRARY_BENCH)/pool-%: tests/bench/library/pool_%.cpp $(call objects,tests/bench/library/pool_bench.c)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(CFLAGS) -o $@ $^ $$(pkg-config --cflags --libs $(PEER)) -pthread

# `make bench` asks only for the first, and runs them all.
$(LIBRARY_BENCH)/group-bench: | $(addprefix $(LIBRARY_BENCH)/pool-,group tbb glib)

bench-library: $(LIBRARY_BENCH)/group-bench $(LIBRARY_BENCH)/NettyBench.class ## Compare libexecgroup with Netty, oneTBB and GLib
	tests/bench/library/compare $(LIBRARY_BENCH) $(NETTY_JARS)
