# The shared library, installation and the Debian package. docs/service.md has the variables.
PACKAGES += debhelper

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SYSTEM_UNITS ?= $(PREFIX)/lib/systemd/system
ZSH_COMPLETIONS ?= $(PREFIX)/share/zsh/site-functions

SONAME := libexecgroup.so.0
SHARED_LIBRARY := $(BUILD)/libexecgroup.so.$(VERSION)
INSTALLER = env $(foreach name,BUILD VERSION SONAME DESTDIR PREFIX LIBDIR SYSTEM_UNITS \
	ZSH_COMPLETIONS,$(name)='$($(name))') etc/installer

.PHONY: install uninstall deb

all: $(SHARED_LIBRARY) $(MAN_PAGES)

$(BUILD)/obj/pic/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -MMD -MP -c -o $@ $<

# Only what the public headers name is exported.
$(BUILD)/obj/exports.map: $(wildcard lib/include/execgroup/*.h)
	@mkdir -p $(@D)
	{ echo '{ global:'; grep -ohw 'eg_[a-z0-9_]*' $^ | sort -u | sed 's/$$/;/'; \
		echo 'local: *; };'; } >$@

$(SHARED_LIBRARY): $(call objects,$(addprefix pic/,$(call sources,lib/execgroup))) \
		$(BUILD)/obj/exports.map
	$(LINK) -shared -pthread -Wl,-soname,$(SONAME),--version-script,$(filter %.map,$^)

install: all ## Install under PREFIX (/usr/local), staged in DESTDIR
	@$(INSTALLER) install

# This test installs into its sandbox.
$(BUILD)/tests/e2e/test_docs.result: $(SHARED_LIBRARY) $(MAN_PAGES)

uninstall: ## Remove what install put there, but for the configuration and the state
	@$(INSTALLER) uninstall

deb: ## Build the Debian package
	etc/debian/build $(BUILD) $(VERSION)
