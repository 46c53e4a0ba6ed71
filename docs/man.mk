# The man pages. docs/man/expand.c fills in what the programs already know about themselves.
PACKAGES += scdoc

MAN_PAGES := $(patsubst docs/man/%.scd,$(BUILD)/man/%,$(sort $(wildcard docs/man/*.scd)))

.PHONY: man

man: $(MAN_PAGES) ## Build the man pages

$(BUILD)/man/expand: $(call objects,docs/man/expand.c) $(CTL) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) -ljansson -lcsv

$(BUILD)/man/%.scd: docs/man/%.scd $(BUILD)/man/expand
	$(BUILD)/man/expand $(BUILD)/man <$< >$@

# The first line tells man that the page may have tables.
$(MAN_PAGES): %: %.scd
	{ echo "'\\\" t" && scdoc <$<; } >$@

$(BUILD)/man/execgroupd.options: $(BUILD)/execgroupd
	@mkdir -p $(@D)
	$< --help | grep '^  --' | cut -c3- >$@

$(BUILD)/man/execgroupd.8.scd: $(BUILD)/man/execgroupd.options
$(BUILD)/man/execgroupd-protocol.7.scd: daemon/api/io.execgroup.varlink
$(BUILD)/man/libexecgroup.3.scd: $(wildcard lib/include/execgroup/*.h)

# The example in docs/protocol.md.
PACKAGES += socat python3
