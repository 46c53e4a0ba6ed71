CTL := $(BUILD)/obj/ctl.a

# Scripts start execctl once a job, and loading libc alone takes a third of that time.
CTL_LIBS ?= $(if $(SANITIZE),,-static-pie) -ljansson

$(CTL): $(call objects,$(call sources,$(addprefix ctl/,cli client commands submit view)))
	$(ARCHIVE)

$(BUILD)/execctl: $(call objects,ctl/main.c) $(CTL) $(COMMON)
	$(LINK) $(CTL_LIBS)

$(BUILD)/execctl-top: $(call objects,$(call sources,ctl/top)) $(CTL) $(COMMON)
	$(LINK) -ljansson -lncursesw -ltinfo

$(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_ctl_*.c)): $(CTL)

# For tests/e2e/test_top.c.
PACKAGES += tmux
