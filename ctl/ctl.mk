# Builds execctl and execctl-top.
CTL := $(BUILD)/obj/ctl.a

# Scripts start execctl once a job, and loading libc alone takes a third of that time. So it is
# linked statically where the result runs, which takes static libraries, PIE objects and no rpath.
STATIC ?= $(if $(SANITIZE),no,yes)
LINK_STATIC_CTL = $(LINK) -static-pie -Wl,--fatal-warnings,--wrap=_dl_get_origin -ljansson -lcsv && \
	$@ --version

$(CTL): $(call objects,$(call sources,$(addprefix ctl/,cli client commands submit view)))
	$(ARCHIVE)

$(BUILD)/execctl: $(call objects,ctl/main.c ctl/static_start.c) $(CTL) $(COMMON)
ifeq ($(STATIC),no)
	$(LINK) -ljansson -lcsv
else
	(ulimit -c 0; $(LINK_STATIC_CTL); exit) >$(BUILD)/obj/static.log 2>&1 || { $(LINK) -ljansson -lcsv && \
		echo "$@ uses shared libraries; $(BUILD)/obj/static.log says why."; }
endif

$(BUILD)/execctl-top: $(call objects,$(call sources,ctl/top)) $(CTL) $(COMMON)
	$(LINK) -ljansson -lcsv -lncursesw -ltinfo

$(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_ctl_*.c)): $(CTL)

PACKAGES += libcsv-dev
# For tests/e2e/test_sweeps_parallel.c.
PACKAGES += parallel
# For tests/e2e/test_top.c.
PACKAGES += tmux
