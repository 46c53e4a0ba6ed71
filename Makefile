VERSION := 0.2.0

# SANITIZE=address,undefined or SANITIZE=thread makes an instrumented build. Give it its own BUILD.
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	$(if $(CI),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DEXECGROUP_VERSION='"$(VERSION)"' \
	-Ilib/include -Ilib -Idaemon -I.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZER_FLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZER_FLAGS) $(CFLAGS) -Wl,--as-needed $(LDFLAGS) -o $@ $(filter %.o %.a,$^)
ARCHIVE = rm -f $@ && $(AR) rcs $@ $^

sources = $(sort $(wildcard $(addsuffix /*.c,$1)))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)

LIBRARY := $(BUILD)/libexecgroup.a
COMMON := $(BUILD)/obj/common.a
DAEMON := $(BUILD)/obj/daemon.a
DAEMON_LIBS := -levent_core -lsqlite3 -ljansson -lsystemd -lm -pthread
PROGRAMS := $(addprefix $(BUILD)/,execgroupd execgroup-runner execctl execctl-top)

# Debian packages that `make deps` installs. Each included file adds those of its own targets.
PACKAGES := build-essential pkg-config libevent-dev libsqlite3-dev libjansson-dev \
	libsystemd-dev libncurses-dev uthash-dev

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all deps demo clean help

all: $(PROGRAMS) $(LIBRARY) ## Build the programs and the library

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(LIBRARY): $(call objects,$(call sources,lib/execgroup))
	$(ARCHIVE)

$(COMMON): $(call objects,$(call sources,lib/common))
	$(ARCHIVE)

$(DAEMON): $(call objects,$(filter-out daemon/main.c,$(call sources,daemon \
		$(addprefix daemon/,api log machine model scheduler output runner store upgrade) \
		$(addprefix daemon/runner/,client protocol recovery))))
	$(ARCHIVE)

# These embed a text file, which the compiler's dependency lists leave out.
$(BUILD)/obj/daemon/api/service.o: $(wildcard daemon/api/*.varlink)
$(BUILD)/obj/daemon/store/database.o: daemon/store/schema.sql
$(BUILD)/obj/daemon/upgrade/migrations.o: $(wildcard daemon/upgrade/*.sql)

$(BUILD)/execgroupd: $(call objects,daemon/main.c) $(DAEMON) $(COMMON) $(LIBRARY)
	$(LINK) $(DAEMON_LIBS)

$(BUILD)/execgroup-runner: $(call objects,$(call sources,daemon/runner/program)) $(DAEMON) $(COMMON)
	$(LINK)

include ctl/ctl.mk
include $(wildcard docs/*.mk etc/*.mk tests/*.mk tests/*/*.mk)

deps: ## Install the Debian packages for building, testing and linting
	etc/install-packages $(PACKAGES)

demo: all ## Run a short example in a private folder
	etc/demo $(BUILD)

clean: ## Remove everything that was built
	rm -rf $(BUILD)

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 16

# `make deps test` must install before it compiles, under -j too.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
