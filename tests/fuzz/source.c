// SPDX-License-Identifier: GPL-2.0
/* A source file: split it into lines, and list them all as text, as JSON and on a page. */
#include "fuzz.h"
#include "output/annotation.h"
#include "util/textfile.h"

/* What people are shown has nothing that a terminal would act on. */
static void check_visible(const char *s)
{
	unsigned int len;
	u32 c;

	for (size_t left = s ? strlen(s) : 0; left; s += len, left -= len) {
		len = utf8_decode(s, left, &c);
		if (!len || is_disruptive(c))
			abort();
	}
}

static void print(const struct profile *profile)
{
	struct sheet sheet = sheet_make(profile, profile->annotations, false);
	struct out out;
	struct page page = { &json_page, &out, .width = 80 };

	for (size_t i = 0; i < sheet.nr; i++)
		check_visible(sheet.rows[i].cells[SHEET_CODE]);
	sheet_free(&sheet);
	out_open(&out, "/dev/null");
	page.ops->begin(&page, NULL);
	json_annotations(&page, profile);
	page.ops->end(&page);
	text_annotations(&page, profile);
	html_annotations(&page, profile);
	out_close(&out);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct annotation annotation = {};
	struct profile_event event = {};
	struct profile profile = {
		.events = &event, .nr_events = 1, .annotations = &annotation, .nr_annotations = 1
	};
	struct textfile file;

	if (textfile_read(&file, fuzz_file(data, size)) || textfile_line(&file, 0) ||
	    textfile_line(&file, file.nr_lines + 1))
		abort();
	names_init(&profile.names);
	annotation.lines.list = ezalloc(file.nr_lines * sizeof(struct annotated));
	annotation.lines.nr = file.nr_lines;
	for (size_t number = 1; number <= file.nr_lines; number++) {
		const char *line = textfile_line(&file, number);

		if (strpbrk(line, "\r\n"))
			abort();
		annotation.lines.list[number - 1].source = names_add(&profile.names, line);
	}
	print(&profile);
	annotation_free(&annotation);
	names_free(&profile.names);
	textfile_free(&file);
	return 0;
}
