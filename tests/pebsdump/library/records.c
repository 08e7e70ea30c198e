// SPDX-License-Identifier: GPL-2.0
/* records FILE: print what libpebs finds in a capture as JSON Lines, and last the totals. */
#include <inttypes.h>
#include <libpebs.h>
#include <stdio.h>

static void print(const struct libpebs_record *r)
{
	printf("{\"has\": %u, \"flags\": %u, \"event\": \"%s\", \"event_index\": %u, ", r->has,
	       r->flags, r->event, r->event_index);
	printf("\"cpu\": %u, \"pid\": %d, \"tid\": %d, \"time\": %" PRIu64 ", ", r->cpu, r->pid,
	       r->tid, r->time);
	printf("\"period\": %" PRIu64 ", \"ip\": %" PRIu64 ", \"addr\": %" PRIu64 ", ", r->period,
	       r->ip, r->addr);
	printf("\"phys_addr\": %" PRIu64 ", \"latency\": %" PRIu64 ", ", r->phys_addr, r->latency);
	printf("\"instruction_latency\": %u, \"level\": \"%s\", \"verdict\": %u}\n",
	       r->instruction_latency, libpebs_level_name(r->level), r->verdict);
}

int main(int argc, char **argv)
{
	struct libpebs_totals t = { .size = sizeof(t) };
	const struct libpebs_record *record;
	struct libpebs_reader *reader;
	struct libpebs_error error;
	int status = LIBPEBS_FAILED;

	reader = libpebs_open_capture(argv[argc - 1], &error);
	while (reader && (status = libpebs_next(reader, &record, -1, &error)) > 0)
		print(record);
	if (status == LIBPEBS_FAILED) {
		printf("{\"code\": %d, \"message\": \"%s\"}\n", error.code, error.message);
	} else {
		libpebs_get_totals(reader, &t);
		printf("{\"records\": %" PRIu64 ", \"repaired\": %" PRIu64 ", ", t.records,
		       t.repaired);
		printf("\"rejected\": %" PRIu64 ", \"lost\": %" PRIu64 ", ", t.rejected, t.lost);
		printf("\"damaged\": %" PRIu64 "}\n", t.damaged);
	}
	libpebs_close(reader);
	return status == LIBPEBS_FAILED;
}
