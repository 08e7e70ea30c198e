# SPDX-License-Identifier: GPL-2.0
#
# O=DIR builds elsewhere, V=1 shows the commands, WERROR=1 makes warnings
# errors, and C=1 runs sparse on each file that is compiled.

PREFIX		?= /usr/local
prefix		?= $(PREFIX)
bindir		?= $(prefix)/bin
datadir		?= $(prefix)/share
mandir		?= $(datadir)/man
heapdir		?= $(prefix)/lib/pebs
completiondir	?= $(datadir)/bash-completion/completions

CFLAGS		?= -O2 -g -flto=auto
PKG_CONFIG	?= pkg-config
PROTOC_C	?= protoc-c
INSTALL		?= install
RST2MAN		?= $(shell command -v rst2man || command -v rst2man.py || true)
CHECK		?= sparse

top		:= ../..
objdir		:= $(or $(O),build)
program		:= $(if $(O),$(O)/)pebsdump
logger		:= $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),$(if $(O),$(O)/)libpebs-heap.so)
version		:= $(shell cat $(top)/VERSION)
libraries	:= libarchive libbpf libdeflate libelf libdw libprotobuf-c libtraceevent libzstd ncursesw zlib

# Each layer includes only those after it, and then libpebs and lib.
layers		:= cmd output advice tables records heap code debuginfo symbols input util
sources		:= $(sort $(wildcard $(layers:=/*.c) output/*/*.c))
lib_sources	:= $(sort $(wildcard $(top)/lib/*.c))
libpebs_sources	:= $(sort $(wildcard ../libpebs/*.c))
# The scripts become one, in this order.
assets		:= $(addprefix output/html/assets/,page.html page.css \
		     util.js model.js rows.js table.js ranking.js heat.js layout.js latency.js \
		     sharing.js source.js diff.js main.js)
objects		:= $(sources:%.c=$(objdir)/%.o) $(objdir)/assets.o $(objdir)/pprof.pb-c.o \
		   $(objdir)/logger/program.o \
		   $(libpebs_sources:../%.c=$(objdir)/%.o) \
		   $(lib_sources:$(top)/%.c=$(objdir)/%.o)

warnings	:= -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes \
		   -Wno-missing-field-initializers $(if $(filter 1,$(WERROR)),-Werror)
# Debian keeps demangle.h here, and Fedora in /usr/include.
libiberty	:= -idirafter /usr/include/libiberty
includes	:= -I. -I.. -I$(top)/include/uapi -I$(top)/lib $(libiberty) \
		   $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(libraries) 2>/dev/null))
cppflags	:= -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(includes) \
		   $(if $(filter x86_64% i386% i686%,$(shell $(CC) -dumpmachine)),-DHAVE_CPUID) \
		   -DHEAP_DIR_FROM_BINDIR='"$(shell realpath -ms --relative-to='$(bindir)' '$(heapdir)')"' \
		   -DPEBSDUMP_VERSION='"$(version)"' $(CPPFLAGS)
cflags		:= -std=gnu11 -fno-strict-aliasing $(warnings) $(CFLAGS)
libs		:= $(shell $(PKG_CONFIG) --libs $(filter-out libarchive,$(libraries)) 2>/dev/null) -liberty -lZydis -lm -pthread $(LDLIBS)

ifneq ($(findstring s,$(firstword -$(MAKEFLAGS))),)
quiet = @
else ifneq ($(V),1)
quiet = @printf '  %-7s %s\n' $(1) $@;
endif

.PHONY: all man install uninstall clean print-cppflags print-libs FORCE
.DELETE_ON_ERROR:

all: $(program) $(logger)

$(program): $(objdir)/main.o $(objects)
	$(call quiet,LD) $(CC) $(cflags) $(LDFLAGS) -o $@ $^ $(libs)

# It goes into other people's programs, so never with a sanitizer. The compiler
# must not take its functions for the ones that it knows by those names, and the
# other TLS models call malloc.
$(logger): $(wildcard ../heap/*.[ch]) $(objdir)/flags
	$(call quiet,LD) $(CC) -D_GNU_SOURCE $(CPPFLAGS) \
		$(filter-out -fsanitize%,$(cflags) $(LDFLAGS)) -fno-builtin -fno-lto \
		-Wno-unused-parameter -Wno-missing-prototypes \
		-fvisibility=hidden -fasynchronous-unwind-tables -ftls-model=initial-exec \
		-fPIC -shared -static-libgcc -Wl,-z,now,-z,separate-code \
		-o $@ $(filter %.c,$^)

# All but main(), for the fuzzers and unit tests.
$(objdir)/libpebsdump.a: $(objects)
	$(call quiet,AR) rm -f $@ && $(AR) rcs $@ $^

print-cppflags:
	@echo $(patsubst -I%,-I$(CURDIR)/%,$(filter -I%,$(includes))) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64

print-libs:
	@echo $(libs)

# gcc 14's own <cpuid.h> has a 0 for a null pointer.
$(objdir)/cmd/host.o $(objdir)/libpebs/pmu.o: check_flags := -Wno-non-pointer-null

define compile
	@mkdir -p $(@D)
	$(if $(filter 1,$(C)),@$(CHECK) -Wsparse-error $(check_flags) $(cppflags) $<)
	$(call quiet,CC) $(CC) $(cppflags) $(cflags) -MMD -MP -c -o $@ $<
endef

$(objdir)/lib/%.o: $(top)/lib/%.c $(objdir)/flags
	$(compile)

$(objdir)/libpebs/%.o: ../libpebs/%.c $(objdir)/flags
	$(compile)

$(objdir)/logger/%.o: ../heap/%.c $(objdir)/flags
	$(compile)

$(objdir)/%.o: %.c $(objdir)/flags
	$(compile)

$(objdir)/%.pb-c.c $(objdir)/%.pb-c.h: output/%.proto $(objdir)/flags
	$(call quiet,PROTOC) $(PROTOC_C) --proto_path=output --c_out=$(objdir) $(<F)

$(objdir)/pprof.pb-c.o: $(objdir)/pprof.pb-c.c
	$(call quiet,CC) $(CC) $(cppflags) $(cflags) -c -o $@ $<

$(objdir)/output/pprof.o: $(objdir)/pprof.pb-c.h
$(objdir)/output/pprof.o: private cppflags += -I$(objdir)

$(objdir)/assets.c: output/html/embed $(assets)
	@mkdir -p $(@D)
	$(call quiet,GEN) sh $^ >$@

$(objdir)/assets.o: $(objdir)/assets.c $(objdir)/flags
	$(compile)

# Rewritten when the flags change, so that everything is rebuilt; that is also
# the moment to look for the libraries. -Werror does not change the output.
$(objdir)/flags: export flags = $(CC) $(cppflags) $(filter-out -Werror,$(cflags)) $(LDFLAGS) $(libs)
$(objdir)/flags: FORCE
	@mkdir -p $(@D)
	@if [ "$$flags" != "$$(cat $@ 2>/dev/null)" ]; then \
		missing=; \
		command -v $(PKG_CONFIG) >/dev/null || missing=" $(PKG_CONFIG)"; \
		command -v $(PROTOC_C) >/dev/null || missing="$$missing $(PROTOC_C)"; \
		for library in $(libraries); do \
			$(PKG_CONFIG) --exists $$library 2>/dev/null || missing="$$missing $$library"; \
		done; \
		$(CC) $(CPPFLAGS) -E $(libiberty) -include demangle.h -x c /dev/null >/dev/null 2>&1 || \
			missing="$$missing libiberty"; \
		$(CC) $(CPPFLAGS) -E -include elfutils/debuginfod.h -x c /dev/null >/dev/null 2>&1 || \
			missing="$$missing libdebuginfod"; \
		$(CC) $(CPPFLAGS) -E -include Zydis/Zydis.h -x c /dev/null >/dev/null 2>&1 || \
			missing="$$missing Zydis"; \
		if [ -n "$$missing" ]; then \
			echo "pebsdump cannot be built without:$$missing" >&2; \
			echo "On Debian: apt-get install" $$(cat packages) >&2; \
			echo 'Elsewhere, "make deps" at the top of the tree names the packages.' >&2; \
			exit 1; \
		fi; \
		printf '%s\n' "$$flags" >$@; \
	fi

man: $(objdir)/pebsdump.1

$(objdir)/pebsdump.1: $(top)/Documentation/pebsdump.rst $(top)/VERSION
	$(if $(RST2MAN),,$(error The man page needs rst2man. On Debian: apt-get install python3-docutils))
	@mkdir -p $(@D)
	$(call quiet,MAN) sed 's/^:Manual section:/:Version: $(version)\n&/' $< | \
		$(RST2MAN) --strict >$@

install: $(program) $(logger) $(objdir)/pebsdump.1
	$(INSTALL) -D -m 755 $(program) "$(DESTDIR)$(bindir)/pebsdump"
	$(if $(logger),$(INSTALL) -D -m 644 $(logger) "$(DESTDIR)$(heapdir)/libpebs-heap.so")
	$(INSTALL) -D -m 644 $(objdir)/pebsdump.1 "$(DESTDIR)$(mandir)/man1/pebsdump.1"
	$(INSTALL) -D -m 644 pebsdump.bash "$(DESTDIR)$(completiondir)/pebsdump"

uninstall:
	rm -f "$(DESTDIR)$(bindir)/pebsdump" "$(DESTDIR)$(mandir)/man1/pebsdump.1" \
		"$(DESTDIR)$(completiondir)/pebsdump" "$(DESTDIR)$(heapdir)/libpebs-heap.so"
	rmdir "$(DESTDIR)$(heapdir)" 2>/dev/null || :

clean:
	rm -f $(program) $(logger) $(objdir)/main.[od] $(objects) $(objects:.o=.d) \
		$(objdir)/flags $(objdir)/pebsdump.1 $(objdir)/libpebsdump.a $(objdir)/pprof.pb-c.[ch] \
		$(objdir)/assets.c
	rm -rf build

-include $(objects:.o=.d) $(objdir)/main.d
