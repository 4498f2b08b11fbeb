prefix ?= $(or $(PREFIX),/usr/local)
bindir ?= $(prefix)/bin
datadir ?= $(prefix)/share
mandir ?= $(datadir)/man
docdir ?= $(datadir)/doc/profiler
BASH_COMPLETION ?= $(datadir)/bash-completion/completions/profiler
ZSH_COMPLETION ?= $(datadir)/zsh/site-functions/_profiler

MANUAL_SOURCES := $(wildcard Documentation/profiler*.md)
MANUALS := $(MANUAL_SOURCES:Documentation/%.md=$(BUILD)/man/%.1)
GUIDES := $(filter-out $(MANUAL_SOURCES),$(wildcard Documentation/*))

.PHONY: man install uninstall dist deb

man: $(MANUALS)

$(BUILD)/man/%.1: Documentation/%.md
	@command -v lowdown >/dev/null || { echo "Missing package: lowdown" >&2; exit 1; }
	@mkdir -p $(@D)
	lowdown -s -Tman --out-no-smarty --parse-no-intraemph -M title=$* -M section=1 -M date= \
		-M source='profiler $(VERSION)' -o $@ $<

install: all man
	install -D $(PROGRAM) '$(DESTDIR)$(bindir)/profiler'
	install -D -m 644 -t '$(DESTDIR)$(mandir)/man1' $(MANUALS)
	install -D -m 644 -t '$(DESTDIR)$(docdir)' $(GUIDES)
	install -D -m 644 packaging/completion.bash '$(DESTDIR)$(BASH_COMPLETION)'
	install -D -m 644 packaging/completion.zsh '$(DESTDIR)$(ZSH_COMPLETION)'

uninstall:
	$(RM) '$(DESTDIR)$(bindir)/profiler' '$(DESTDIR)$(BASH_COMPLETION)' '$(DESTDIR)$(ZSH_COMPLETION)'
	$(RM) $(foreach page,$(notdir $(MANUALS)),'$(DESTDIR)$(mandir)/man1/$(page)')
	$(RM) $(foreach guide,$(notdir $(GUIDES)),'$(DESTDIR)$(docdir)/$(guide)')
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
