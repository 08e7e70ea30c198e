# SPDX-License-Identifier: GPL-2.0
#
# kselftests, with the variables and targets of the kernel's lib.mk, which
# cannot be used outside its tree. They need root and the module loaded.

TEST_GEN_PROGS := sampling events counting fields attribution privilege faults \
		  rings rate budget lifetime neighbours sharing crowd leases branches \
		  programs stress
TEST_PROGS := parity.sh tools.sh
TEST_GEN_FILES := workload cpu_has loader first.so second.so
TEST_FILES := lib.sh settings config

OUTPUT ?= .
INSTALL_PATH ?= install
top := ../..

CFLAGS ?= -O2 -g
override CFLAGS += -Wall -Wextra -Wno-unused-parameter $(if $(WERROR),-Werror) \
		   -fno-omit-frame-pointer -fno-optimize-sibling-calls -pthread
override CPPFLAGS += -D_GNU_SOURCE -I$(top)/include/uapi -I$(top)/lab
# Static programs start much faster under emulation, and repeat their addresses.
override LDFLAGS += -static -Wl,--eh-frame-hdr

programs := $(addprefix $(OUTPUT)/,$(TEST_GEN_PROGS))
files := $(addprefix $(OUTPUT)/,$(TEST_GEN_FILES))
library := $(patsubst lib/%.c,$(OUTPUT)/%.lib.o,$(wildcard lib/*.c))
headers := $(wildcard lib/*.h) standin/kvm_standin.h \
	   $(top)/include/uapi/linux/pebs.h $(top)/lab/pmulab.h

all: $(programs) $(files)

$(OUTPUT)/%.lib.o: lib/%.c $(headers)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(programs): $(OUTPUT)/%: %.c $(library) $(headers)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter-out %.h,$^)

$(OUTPUT)/branches: ../lab/tour.S ../lab/tour.h

$(OUTPUT)/workload: workload.c $(OUTPUT)/work.lib.o $(headers)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(OUTPUT)/work.lib.o

$(OUTPUT)/cpu_has: cpu_has.c $(library) $(headers)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(filter-out %/harness.lib.o,$(library))

$(OUTPUT)/loader: loader.c
	$(CC) $(CFLAGS) -o $@ $< -ldl

$(OUTPUT)/%.so: plugin.c
	$(CC) $(CFLAGS) -DNAME=$*_plugin -shared -fPIC -o $@ $<

run_tests: all
	@WORKLOAD='$(abspath $(OUTPUT)/workload)' ./run_tests.sh $(programs) $(addprefix ./,$(TEST_PROGS))

# The layout that the kernel's run_kselftest.sh expects in its own directory.
install: all
	install -d '$(INSTALL_PATH)/pebs'
	install $(programs) $(files) $(TEST_PROGS) '$(INSTALL_PATH)/pebs'
	install -m 644 $(TEST_FILES) '$(INSTALL_PATH)/pebs'
	touch '$(INSTALL_PATH)/kselftest-list.txt'
	sed -i '/^pebs:/d' '$(INSTALL_PATH)/kselftest-list.txt'
	printf 'pebs:%s\n' $(TEST_GEN_PROGS) $(TEST_PROGS) >>'$(INSTALL_PATH)/kselftest-list.txt'

clean:
	$(RM) $(programs) $(files) $(library)

.PHONY: all run_tests install clean
