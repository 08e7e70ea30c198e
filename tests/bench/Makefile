# SPDX-License-Identifier: GPL-2.0

OUTPUT ?= .
top := ../..
lib := ../selftests/lib

CFLAGS ?= -O2 -g
override CFLAGS += -Wall -Wextra $(if $(WERROR),-Werror)
override CPPFLAGS += -D_GNU_SOURCE -I$(top)/include/uapi -I$(top)/lab -I$(lib)

sources := driver.c $(addprefix $(lib)/,check.c cpu.c event.c machine.c work.c)

libpebs := $(top)/tools/libpebs
programs := $(addprefix $(OUTPUT)/,driver workload live)

all: $(programs)

$(OUTPUT)/driver: $(sources) $(wildcard $(lib)/*.h)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -static -o $@ $(sources)

$(OUTPUT)/workload: workload.c
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

$(OUTPUT)/live: live.c $(libpebs)/build/libpebs.a
	$(CC) $(CPPFLAGS) -I$(libpebs) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -lzstd

$(libpebs)/build/libpebs.a: FORCE
	$(MAKE) -C $(libpebs) O=

clean:
	$(RM) $(programs)

.PHONY: all clean FORCE
