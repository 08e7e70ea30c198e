# SPDX-License-Identifier: GPL-2.0
#
# The shared and the static library, in build/. O=DIR builds elsewhere, V=1
# shows the commands, and WERROR=1 makes warnings errors.

PREFIX		?= /usr/local
prefix		?= $(PREFIX)
libdir		?= $(prefix)/lib
includedir	?= $(prefix)/include
mandir		?= $(prefix)/share/man

CFLAGS		?= -O2 -g
PKG_CONFIG	?= pkg-config
INSTALL		?= install
OBJCOPY		?= objcopy
RST2MAN		?= $(shell command -v rst2man || command -v rst2man.py || true)

top		:= ../..
objdir		:= $(if $(O),$(O)/pic,build)
version		:= $(shell cat $(top)/VERSION)
soname		:= libpebs.so.1
shared		:= $(soname).$(version)

sources		:= $(sort $(wildcard *.c))
lib_sources	:= $(sort $(wildcard $(top)/lib/*.c))
objects		:= $(sources:%.c=$(objdir)/%.o) $(lib_sources:$(top)/%.c=$(objdir)/%.o)

warnings	:= -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes \
		   -Wno-missing-field-initializers $(if $(filter 1,$(WERROR)),-Werror)
cppflags	:= -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(top)/include/uapi -I$(top)/lib \
		   $(shell $(PKG_CONFIG) --cflags libzstd 2>/dev/null) $(CPPFLAGS)
# Without LTO, so that any compiler can link the archive.
cflags		:= -std=gnu11 -fno-strict-aliasing $(warnings) $(CFLAGS) \
		   -fPIC -fno-semantic-interposition -fno-lto
libs		:= $(shell $(PKG_CONFIG) --libs libzstd 2>/dev/null || echo -lzstd) $(LDLIBS)

installed	= $(addprefix $(libdir)/,$(shared) $(soname) libpebs.so libpebs.a pkgconfig/libpebs.pc) \
		  $(includedir)/libpebs.h $(mandir)/man3/libpebs.3

ifneq ($(findstring s,$(firstword -$(MAKEFLAGS))),)
quiet = @
else ifneq ($(V),1)
quiet = @printf '  %-7s %s\n' $(1) $@;
endif

.PHONY: all install uninstall clean FORCE
.DELETE_ON_ERROR:

all: $(objdir)/$(shared) $(objdir)/libpebs.a

$(objdir)/$(shared): $(objects) libpebs.map
	$(call quiet,LD) $(CC) $(cflags) $(LDFLAGS) -shared -Wl,-soname,$(soname) \
		-Wl,--version-script=libpebs.map -o $@ $(objects) $(libs)

# One object with only the public names, so that ours cannot clash with a program's.
$(objdir)/libpebs.a: $(objects)
	$(call quiet,AR) $(CC) -r -nostdlib -o $(@:.a=.o) $^ && \
		$(OBJCOPY) --wildcard --keep-global-symbol='libpebs_*' $(@:.a=.o) && \
		rm -f $@ && $(AR) rcs $@ $(@:.a=.o)

define compile
	@mkdir -p $(@D)
	$(call quiet,CC) $(CC) $(cppflags) $(cflags) -MMD -MP -c -o $@ $<
endef

$(objdir)/lib/%.o: $(top)/lib/%.c $(objdir)/flags
	$(compile)

$(objdir)/%.o: %.c $(objdir)/flags
	$(compile)

# Rewritten when the flags change, so that everything is rebuilt.
$(objdir)/flags: export flags = $(CC) $(cppflags) $(filter-out -Werror,$(cflags)) $(LDFLAGS) $(libs)
$(objdir)/flags: FORCE
	@mkdir -p $(@D)
	@[ "$$flags" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$flags" >$@

$(objdir)/libpebs.3: $(top)/Documentation/libpebs.rst $(top)/VERSION
	$(if $(RST2MAN),,$(error The man page needs rst2man. On Debian: apt-get install python3-docutils))
	@mkdir -p $(@D)
	$(call quiet,MAN) sed 's/^:Manual section:/:Version: $(version)\n&/' $< | \
		$(RST2MAN) --strict >$@

$(objdir)/libpebs.pc: libpebs.pc.in FORCE
	@mkdir -p $(@D)
	$(call quiet,GEN) sed -e 's|@prefix@|$(prefix)|; s|@version@|$(version)|' \
		-e 's|@libdir@|$(patsubst $(prefix)/%,$${prefix}/%,$(libdir))|' \
		-e 's|@includedir@|$(patsubst $(prefix)/%,$${prefix}/%,$(includedir))|' $< >$@

install: all $(objdir)/libpebs.3 $(objdir)/libpebs.pc
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$(libdir)" $(objdir)/$(shared) $(objdir)/libpebs.a
	ln -sf $(shared) "$(DESTDIR)$(libdir)/$(soname)"
	ln -sf $(soname) "$(DESTDIR)$(libdir)/libpebs.so"
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$(libdir)/pkgconfig" $(objdir)/libpebs.pc
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$(includedir)" libpebs.h
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$(mandir)/man3" $(objdir)/libpebs.3

uninstall:
	rm -f $(foreach file,$(installed),"$(DESTDIR)$(file)")

clean:
	rm -rf $(objdir)

-include $(objects:.o=.d)
