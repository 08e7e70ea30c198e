/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libarchive, loaded when it is first called.  It brings libxml2 and ICU, which
 * would double the time that every command takes to start, and map over 30 MB.
 */
#ifndef PEBSDUMP_LIBARCHIVE_H
#define PEBSDUMP_LIBARCHIVE_H

#include <archive.h>
#include <archive_entry.h>

/* Exits if it is not installed. */
void *libarchive_symbol(const char *name);

#define LAZY(function)	((typeof(function) *)libarchive_symbol(#function))

#define archive_entry_filetype LAZY(archive_entry_filetype)
#define archive_entry_free LAZY(archive_entry_free)
#define archive_entry_hardlink LAZY(archive_entry_hardlink)
#define archive_entry_mtime LAZY(archive_entry_mtime)
#define archive_entry_mtime_nsec LAZY(archive_entry_mtime_nsec)
#define archive_entry_new LAZY(archive_entry_new)
#define archive_entry_pathname LAZY(archive_entry_pathname)
#define archive_entry_set_hardlink LAZY(archive_entry_set_hardlink)
#define archive_entry_set_mode LAZY(archive_entry_set_mode)
#define archive_entry_set_mtime LAZY(archive_entry_set_mtime)
#define archive_entry_set_pathname LAZY(archive_entry_set_pathname)
#define archive_entry_set_size LAZY(archive_entry_set_size)
#define archive_entry_size LAZY(archive_entry_size)
#define archive_error_string LAZY(archive_error_string)
#define archive_filter_bytes LAZY(archive_filter_bytes)
#define archive_read_data LAZY(archive_read_data)
#define archive_read_free LAZY(archive_read_free)
#define archive_read_new LAZY(archive_read_new)
#define archive_read_next_header LAZY(archive_read_next_header)
#define archive_read_open_fd LAZY(archive_read_open_fd)
#define archive_read_support_filter_zstd LAZY(archive_read_support_filter_zstd)
#define archive_read_support_format_tar LAZY(archive_read_support_format_tar)
#define archive_write_add_filter_zstd LAZY(archive_write_add_filter_zstd)
#define archive_write_close LAZY(archive_write_close)
#define archive_write_data LAZY(archive_write_data)
#define archive_write_free LAZY(archive_write_free)
#define archive_write_header LAZY(archive_write_header)
#define archive_write_new LAZY(archive_write_new)
#define archive_write_open LAZY(archive_write_open)
#define archive_write_set_bytes_in_last_block LAZY(archive_write_set_bytes_in_last_block)
#define archive_write_set_format_pax LAZY(archive_write_set_format_pax)

#endif /* PEBSDUMP_LIBARCHIVE_H */
