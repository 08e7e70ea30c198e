# SPDX-License-Identifier: GPL-2.0
#
# Installing and uninstalling; part of the top Makefile.
# Documentation/install.rst describes the targets and variables.

PREFIX		?= /usr/local
prefix		?= $(PREFIX)
includedir	?= $(prefix)/include
INSTALL		?= install
DEPMOD		?= depmod
DKMS		?= dkms
LDCONFIG	?= ldconfig

version		:= $(shell cat VERSION)
header		= $(DESTDIR)$(includedir)/linux/pebs.h

# Only root can update the loader's cache, and nobody else's prefix is in it.
ldconfig	= $(if $(DESTDIR),:,[ $$(id -u) != 0 ] || PATH=$$PATH:/sbin $(LDCONFIG))

# The headers may be gone by the time of uninstalling.
release		= $(or $(shell sed -n 's/.* UTS_RELEASE "\(.*\)"/\1/p' \
		       '$(KDIR)/include/generated/utsrelease.h' 2>/dev/null),$(shell uname -r))
module_root	= $(or $(INSTALL_MOD_PATH),$(DESTDIR))
module_dir	= $(module_root)/lib/modules/$(release)/updates
depmod		= $(if $(module_root),:,$(DEPMOD) -a '$(release)')

# DKMS looks nowhere else, whatever the prefix.
dkms_dir	= $(DESTDIR)/usr/src/pebs-$(version)
dkms_files	= Kbuild VERSION dkms.conf include/uapi/linux/pebs.h kmod/features.sh \
		  $(filter-out kmod/features.h,$(wildcard kmod/*.[ch] kmod/*/*.[ch] lib/*.[ch]))

install: install-module install-pebsdump install-libpebs

uninstall: uninstall-module uninstall-pebsdump uninstall-libpebs

install-pebsdump: pebsdump
	$(MAKE) -C tools/pebsdump install
	$(INSTALL) -D -m 644 include/uapi/linux/pebs.h '$(header)'

uninstall-pebsdump:
	$(MAKE) -C tools/pebsdump uninstall
	$(RM) '$(header)'

install-libpebs: libpebs
	$(MAKE) -C tools/libpebs install
	$(ldconfig)

uninstall-libpebs:
	$(MAKE) -C tools/libpebs uninstall
	$(ldconfig)

# Not modules_install: with a distribution's headers it tries to sign with a key
# that only the distribution has. This copies the file, with any signature.
install-module: module
	$(INSTALL) -D -m 644 pebs.ko '$(module_dir)/pebs.ko'
	$(depmod)

uninstall-module:
	if [ -e '$(module_dir)/pebs.ko' ]; then \
		rm '$(module_dir)/pebs.ko' && \
		rmdir --ignore-fail-on-non-empty '$(module_dir)' && $(depmod); \
	fi

# Uninstalling first makes DKMS rebuild sources that changed within a version.
install-dkms: uninstall-dkms
	@[ -n '$(DESTDIR)' ] || command -v $(DKMS) >/dev/null || { \
		echo 'There is no dkms on PATH. Install it, and run this as root.' >&2; exit 1; }
	@for file in $(dkms_files); do \
		case $$file in *.sh) mode=755 ;; *) mode=644 ;; esac; \
		$(INSTALL) -D -m $$mode $$file '$(dkms_dir)'/$$file || exit; \
	done
	$(if $(DESTDIR),,$(DKMS) install pebs/$(version) -k '$(release)')

uninstall-dkms:
ifeq ($(DESTDIR),)
	@if dpkg-query -S '$(dkms_dir)' >/dev/null 2>&1; then \
		echo '$(dkms_dir) belongs to the package pebs-dkms; remove that instead.' >&2; \
		exit 1; \
	fi
	if [ -d /var/lib/dkms/pebs/$(version) ]; then $(DKMS) remove pebs/$(version) --all; fi
endif
	$(RM) -r '$(dkms_dir)'

qualify:
	@KDIR='$(KDIR)' scripts/qualify

.PHONY: install install-pebsdump install-libpebs install-module install-dkms qualify
.PHONY: uninstall uninstall-pebsdump uninstall-libpebs uninstall-module uninstall-dkms
