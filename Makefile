# SPDX-License-Identifier: GPL-2.0
#
# The front door; "make help" lists the targets. Kbuild describes the module.

KDIR ?= /lib/modules/$(shell uname -r)/build
MAKEFLAGS += --no-print-directory
module_objects := $(foreach dir,. kmod kmod/* lib,$(dir)/*.o $(dir)/.*.o $(dir)/.*.cmd)

all: pebsdump libpebs module

pebsdump:
	$(MAKE) -C tools/pebsdump

libpebs:
	$(MAKE) -C tools/libpebs

module:
	@test -f '$(KDIR)/Makefile' || { \
		echo 'There are no kernel headers in $(KDIR).'; \
		echo 'Run "make deps", or install linux-headers-$(shell uname -r), or set KDIR.'; \
		echo '"make pebsdump" and "make demo" do not need them.'; \
		exit 1; } >&2
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' modules

examples:
	$(MAKE) -C examples

deps:
	@scripts/deps '$(KDIR)'

# Through the environment and unexpanded, so that any quoting in CMD survives.
unexport CMD
demo: export DEMO_COMMAND := $(value CMD)
demo:
	@scripts/demo

check check-all lint: lab-check

lab-check:
	@lab/setup --check
	@lab/need python3

# One job for each file of tests. The first runs alone, as it may install packages.
# Parallel jobs get a pipe for their input, which perf would take for a capture.
test_files := $(basename $(notdir $(wildcard tests/pebsdump/test_*.py)))
test:
	@$(MAKE) -s -j$$(nproc) pebsdump
	@tests/unit/run
	@$(MAKE) $(firstword $(test_files))
	@$(MAKE) -k -j$$(nproc) -Otarget $(filter-out $(firstword $(test_files)),$(test_files))

$(test_files):
	@PEBSDUMP='$(CURDIR)/tools/pebsdump/pebsdump' tests/pebsdump/run quick $@. </dev/null

check:
	@tests/run quick

check-all:
	@tests/run all

lint:
	@tests/lint

bench:
	@tests/bench/run

# bear records what is compiled, so all of it must be.
compile_commands.json:
	@lab/need bear
	$(RM) -r build/commands $(module_objects)
	bear -- $(MAKE) -C tools/pebsdump O='$(CURDIR)/build/commands' CFLAGS=-O0
	$(if $(wildcard $(KDIR)/Makefile),bear --append -- $(MAKE) module)

clean:
	$(MAKE) -C tools/pebsdump clean
	$(MAKE) -C tools/libpebs clean
	$(MAKE) -C tests/selftests clean
	$(MAKE) -C tests/measure clean
	$(MAKE) -C examples clean
	$(RM) -r build Module.symvers modules.order pebs.ko pebs.mod pebs.mod.c kmod/features.h
	$(RM) $(module_objects) compile_commands.json

help:
	@echo 'make             build pebsdump, libpebs, and pebs.ko for KDIR ($(KDIR))'
	@echo 'make pebsdump    build tools/pebsdump/pebsdump only'
	@echo 'make libpebs     build the library only'
	@echo 'make deps        install the packages that those need; on Ubuntu and Fedora, name them'
	@echo 'make install     install all three; also uninstall. See DESTDIR and PREFIX'
	@echo "make demo        profile a program on an emulated Skylake; CMD='...' for your own"
	@echo 'make test        run the tests that need no virtual machine'
	@echo 'make check       run the linters and tests; check-all adds the slow ones'
	@echo "make bench       time the advice's cures; measure record, the driver and reports"
	@echo 'make qualify     try everything on this machine, and write a report'

-include scripts/install.mk

.PHONY: all pebsdump libpebs module examples deps demo lab-check check check-all lint bench clean help \
	test $(test_files) compile_commands.json
