# SPDX-License-Identifier: GPL-2.0
#
# libFuzzer targets for pebsdump's parsers.  "run" builds and runs them.

CLANG		?= clang
O		?= build

targets		:= archive perfdata library elf bare hextext symlist heap source types kernel
objdir		:= $(abspath $(O))
library		:= $(objdir)/pebsdump/libpebsdump.a
sanitize	:= -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
pebsdump	:= $(MAKE) --no-print-directory -C ../../tools/pebsdump O=$(objdir)/pebsdump \
		   CC=$(CLANG) CFLAGS='$(sanitize) -fsanitize=fuzzer-no-link'

.PHONY: all clean FORCE

all: $(targets:%=$(objdir)/%)

$(library): FORCE
	@+$(pebsdump) $@

$(objdir)/%: %.c fuzz.c fuzz.h $(library)
	@printf '  %-7s %s\n' LD $@
	@$(CLANG) $(sanitize) -fsanitize=fuzzer -Wall $(shell $(pebsdump) -s print-cppflags) \
		-o $@ $< fuzz.c $(library) $(shell $(pebsdump) -s print-libs)

clean:
	rm -rf build
