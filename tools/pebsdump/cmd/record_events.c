// SPDX-License-Identifier: GPL-2.0
/* From an event's name to perf's -e, on the module's PMU or the kernel's. */
#include <ctype.h>
#include <events.h>
#include <stdio.h>
#include <stdlib.h>

#include "cmd/record.h"
#include "libpebs/pmu.h"
#include "util/diag.h"

/* It has to count beside load latency, but its samples are of no use. */
#define AUX_TERMS	"mem-loads-aux,period=2147483647"

struct request {
	struct words *perf;
	const struct event_setup *setup;
	const char *name;
	u64 period;
};

static const char *modifiers(const struct event_setup *setup)
{
	return setup->attr.exclude_kernel ? "upp" : "pp";
}

/* The name is the same with or without the module, but Atom cores add their PMU's. */
static void add(const struct request *request, const char *pmu, const char *terms,
		bool needs_aux)
{
	const struct event_setup *setup = request->setup;
	bool is_main = !strcmp(pmu, "pebs") || !strcmp(pmu, *kernel_pmus());
	char *all = easprintf("%s%s,period=%llu,name=%s%s%s", terms,
			      setup->bulk && !strcmp(pmu, "pebs") ? ",bulk=1,compact=1" : "",
			      request->period, request->name, is_main ? "" : ".",
			      is_main ? "" : pmu);

	pmu_try(setup, request->name, pmu, all, request->period);
	words_add(request->perf, estrdup("-e"));
	if (needs_aux && pmu_has(pmu, "events", "mem-loads-aux"))
		words_add(request->perf, easprintf("{%s/" AUX_TERMS "/%s,%s/%s/%s}", pmu,
						   setup->attr.exclude_kernel ? "u" : "",
						   pmu, all, modifiers(setup)));
	else
		words_add(request->perf, easprintf("%s/%s/%s", pmu, all, modifiers(setup)));
	free(all);
}

static bool encode(const struct event_setup *setup, unsigned int kind, unsigned int generic,
		   struct pebs_encoding *enc)
{
	const struct pebs_request request = { .generic = generic, .sampling = true };
	const char *why;

	return !pebs_encode(&setup->caps, setup->caps.info->core[kind], &request, enc, &why);
}

bool event_is_available(const struct event_setup *setup, const char *name)
{
	struct pebs_encoding enc;

	if (setup->use_module)
		return pmu_has("pebs", "events", name) || !pmu_has("pebs", ".", "type");
	return encode(setup, PEBS_KIND_MAIN, generic_event_of(name), &enc);
}

static void add_generic(const struct request *request, unsigned int generic)
{
	const struct event_setup *setup = request->setup;
	const char *const *pmus = kernel_pmus();
	struct pebs_encoding enc;

	if (!event_is_available(setup, request->name))
		die("cannot record %s: %s", request->name,
		    setup->caps.core == PEBS_CORE_UNKNOWN ?
		    "this CPU is not in the tables; give -e Intel's name or a raw code" :
		    "this CPU has no such event");
	if (setup->use_module) {
		add(request, "pebs", request->name, false);
		return;
	}
	for (unsigned int kind = 0; pmus[kind]; kind++) {
		char terms[64];
		int length;

		if (!pmu_has(pmus[kind], ".", "type") || !encode(setup, kind, generic, &enc))
			continue;
		length = snprintf(terms, sizeof(terms), "config=0x%llx", (u64)enc.config);
		if (enc.extra_msr == PEBS_MSR_LDLAT)
			snprintf(terms + length, sizeof(terms) - length, ",ldlat=%u",
				 PEBS_DEFAULT_LDLAT);
		add(request, pmus[kind], terms, generic == PEBS_GENERIC_LOAD_LATENCY);
	}
}

/* Drops the period, and says whether the module has all the other terms. */
static bool clean_terms(char *terms)
{
	char *copy = estrdup(terms), *rest = copy, *end = terms, *term;
	bool all_known = true;

	*end = '\0';
	while ((term = strsep(&rest, ","))) {
		if (!isalpha((u8)*term) || starts_with(term, "period="))
			continue;
		end = stpcpy(stpcpy(end, end == terms ? "" : ","), term);
		all_known &= pmu_has("pebs", "format", strsep(&term, "="));
	}
	free(copy);
	return all_known;
}

/* On a hybrid CPU the module would use one code on both kinds of core. */
static void add_listed(const struct request *request, const char *pmu, char *terms)
{
	const struct event_setup *setup = request->setup;
	bool suits_module = clean_terms(terms) && !pebs_model_is_hybrid(setup->caps.info);

	if (!strcmp(pmu, "default_core"))
		pmu = *kernel_pmus();
	if (setup->use_module && !suits_module)
		pr_notice("%s goes on the kernel's %s PMU, as the module cannot express it",
			  request->name, pmu);
	add(request, setup->use_module && suits_module ? "pebs" : pmu, terms,
	    !(setup->use_module && suits_module) && strstr(terms, "ldlat="));
}

/* perf lists each event's name on one line, and its "PMU/TERMS/" on a later one. */
static void add_intel(const struct request *request)
{
	char *command = easprintf("perf list --details %s 2>/dev/null", request->name);
	char *line = NULL, word[256], pmu[32], terms[256];
	size_t room = 0, nr = request->perf->nr;
	FILE *list = popen(command, "re");
	bool is_ours = false;

	while (list && getline(&line, &room, list) > 0) {
		if (strspn(line, " ") == 2 && sscanf(line, "%255s", word) == 1)
			is_ours = !strcasecmp(word, request->name);
		else if (is_ours && strchr(line, '=') &&
			 sscanf(line, " %31[a-z_]/%255[^/ ]", pmu, terms) == 2)
			add_listed(request, pmu, terms);
	}
	if (list)
		pclose(list);
	free(line);
	free(command);
	if (request->perf->nr == nr)
		die("-e: there is no event \"%s\" here; see \"perf list\" and pebsdump(1)",
		    request->name);
}

/* "PMU/TERMS/MODIFIERS" goes to perf as it is, but is made precise. */
static void add_verbatim(const struct request *request)
{
	char *copy = estrdup(request->name), *rest = copy;
	const char *pmu = strsep(&rest, "/"), *terms = strsep(&rest, "/");

	if (!rest)
		die("-e: \"%s\" lacks its closing slash", request->name);
	if (!*rest)
		pmu_try(request->setup, request->name, pmu, terms, request->period);
	words_add(request->perf, estrdup("-e"));
	words_add(request->perf,
		  easprintf("%s%s", request->name, *rest ? "" : modifiers(request->setup)));
	free(copy);
}

static bool is_plain(const char *name)
{
	for (const char *c = name; *c; c++)
		if (!isalnum((u8)*c) && *c != '_' && *c != '.')
			return false;
	return isalpha((u8)*name);
}

void event_add(struct words *perf, const struct event_setup *setup, const char *name,
	       u64 period)
{
	const struct request request = { perf, setup, name, period };

	if (strchr(name, '/'))
		add_verbatim(&request);
	else if (!is_plain(name))
		die("-e: \"%s\" is neither an event's name nor PMU/TERMS/MODIFIERS",
		    name);
	else if (generic_event_of(name))
		add_generic(&request, generic_event_of(name));
	else
		add_intel(&request);
}
