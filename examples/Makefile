# SPDX-License-Identifier: GPL-2.0

OUTPUT ?= .

CFLAGS ?= -O2 -g
override CFLAGS += -Wall -Wextra $(if $(WERROR),-Werror) -pthread

# Outside this tree, pkg-config gives these.
libpebs := ../tools/libpebs/build/libpebs.a
override CPPFLAGS += -I../tools/libpebs

programs := $(addprefix $(OUTPUT)/,hot_pages wordcount counters)

all: $(programs)

$(programs): $(OUTPUT)/%: %.c
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(OUTPUT)/hot_pages: $(libpebs)
$(OUTPUT)/hot_pages: private override LDLIBS += -lzstd

$(libpebs): FORCE
	$(MAKE) -C ../tools/libpebs O=

clean:
	$(RM) $(programs)

.PHONY: all clean FORCE
