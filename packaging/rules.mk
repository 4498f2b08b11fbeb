prefix ?= $(or $(PREFIX),/usr/local)
bindir ?= $(prefix)/bin
datadir ?= $(prefix)/share
mandir ?= $(datadir)/man
docdir ?= $(datadir)/doc/profiler
BASH_COMPLETION ?= $(datadir)/bash-completion/completions/profiler
ZSH_COMPLETION ?= $(datadir)/zsh/site-functions/_profiler
LOWDOWN ?= lowdown

MANUAL_SOURCES := $(wildcard Documentation/profiler*.md)
MANUALS := $(MANUAL_SOURCES:Documentation/%.md=$(BUILD)/man/%.1)
GUIDES := $(filter-out $(MANUAL_SOURCES),$(wildcard Documentation/*)) packaging/profiler-push.service

.PHONY: man install uninstall dist deb portable

man: $(MANUALS)

$(BUILD)/man/%.1: Documentation/%.md
	@command -v $(LOWDOWN) >/dev/null || { echo "Missing package: lowdown" >&2; exit 1; }
	@mkdir -p $(@D)
	$(LOWDOWN) -s -Tman --out-no-smarty --parse-no-intraemph -M title=$* -M section=1 -M date= \
		-M source='profiler $(VERSION)' -o $@ $<

HAVE_LOWDOWN := $(shell command -v $(LOWDOWN))

# Without lowdown, the manual is installed as it is written.
install: all $(if $(HAVE_LOWDOWN),man)
	install -D $(PROGRAM) '$(DESTDIR)$(bindir)/profiler'
ifdef HAVE_LOWDOWN
	install -D -m 644 -t '$(DESTDIR)$(mandir)/man1' $(MANUALS)
else
	install -D -m 644 -t '$(DESTDIR)$(docdir)' $(MANUAL_SOURCES)
	@echo "No man pages, because lowdown is missing: the manual is in $(docdir)." >&2
endif
	install -D -m 644 -t '$(DESTDIR)$(docdir)' $(GUIDES)
	install -D -m 644 packaging/completion.bash '$(DESTDIR)$(BASH_COMPLETION)'
	install -D -m 644 packaging/completion.zsh '$(DESTDIR)$(ZSH_COMPLETION)'

uninstall:
	$(RM) '$(DESTDIR)$(bindir)/profiler' '$(DESTDIR)$(BASH_COMPLETION)' '$(DESTDIR)$(ZSH_COMPLETION)'
	$(RM) $(foreach page,$(notdir $(MANUALS)),'$(DESTDIR)$(mandir)/man1/$(page)')
	$(RM) $(foreach guide,$(notdir $(GUIDES) $(MANUAL_SOURCES)),'$(DESTDIR)$(docdir)/$(guide)')
	-rmdir '$(DESTDIR)$(docdir)'

# Holds what is committed.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=profiler-$(VERSION)/ -o $(BUILD)/profiler-$(VERSION).tar.gz HEAD

deb:
	@tools/packages install build manual deb
	$(RM) -r $(BUILD)/deb
	umask 022 && $(MAKE) install DESTDIR=$(BUILD)/deb/debian/profiler prefix=/usr \
		ZSH_COMPLETION=/usr/share/zsh/vendor-completions/_profiler
	packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

PORTABLE := $(BUILD)/profiler-portable

$(BUILD)/launcher: packaging/launcher.c | build-packages
	$(CC) -D_GNU_SOURCE $(WARNINGS) -Os -static -s -o $@ $<

# It carries its libraries, libc among them, so it runs wherever it is unpacked.
portable: all $(BUILD)/launcher
	$(RM) -r $(PORTABLE)
	install -D $(BUILD)/launcher $(PORTABLE)/bin/profiler
	install -D -s $(PROGRAM) $(PORTABLE)/lib/program
	install -D -m 644 -t $(PORTABLE)/share/doc Documentation/*
	packaging/bundle-libraries $(PORTABLE)
	tar -czf $(PORTABLE).tar.gz --owner=0 --group=0 -C $(BUILD) $(notdir $(PORTABLE))
