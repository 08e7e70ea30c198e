# SPDX-License-Identifier: GPL-2.0

OUTPUT ?= .

CFLAGS ?= -O2 -g
override CFLAGS += -Wall -Wextra $(if $(WERROR),-Werror) -pthread

# Outside this tree, pkg-config gives these.
libpebs := ../tools/libpebs/build/libpebs.a
override CPPFLAGS += -I../tools/libpebs -I../include/uapi

programs := $(addprefix $(OUTPUT)/,hot_pages wordcount counters)

all: $(programs)

# This one needs clang and libbpf.
bpf: $(OUTPUT)/slow_pages $(OUTPUT)/slow_pages.bpf.o

$(programs) $(OUTPUT)/slow_pages: $(OUTPUT)/%: %.c
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(OUTPUT)/hot_pages: $(libpebs)
$(OUTPUT)/hot_pages: private override LDLIBS += -lzstd

$(OUTPUT)/slow_pages: private override LDLIBS += -lbpf

$(OUTPUT)/slow_pages.bpf.o: slow_pages.bpf.c slow_pages.h
	clang -target bpf -O2 -g -Wall -D__x86_64__ -I/usr/include/x86_64-linux-gnu -c -o $@ $<

$(libpebs): FORCE
	$(MAKE) -C ../tools/libpebs O=

clean:
	$(RM) $(programs) $(OUTPUT)/slow_pages $(OUTPUT)/slow_pages.bpf.o

.PHONY: all bpf clean FORCE
