BENCH_PACKAGES += default-jdk-headless libnetty-java

LIBRARY_BENCH := $(BUILD)/bench/library
NETTY_JARS := /usr/share/java/netty-common.jar:/usr/share/java/netty-buffer.jar
NETTY_JARS := $(NETTY_JARS):/usr/share/java/netty-transport.jar:/usr/share/java/jctools-core.jar

.PHONY: bench-library

$(LIBRARY_BENCH)/group-bench: $(call objects,tests/bench/library/group_bench.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -pthread

$(LIBRARY_BENCH)/NettyBench.class: tests/bench/library/NettyBench.java
	javac -cp $(NETTY_JARS) -d $(@D) $<

bench-library: $(LIBRARY_BENCH)/group-bench $(LIBRARY_BENCH)/NettyBench.class ## Compare libexecgroup with Netty
	tests/bench/library/compare $(LIBRARY_BENCH) $(NETTY_JARS)
