// SPDX-License-Identifier: GPL-2.0
/* From an event's name to perf's -e, on the module's PMU or the kernel's. */
#include <ctype.h>
#include <events.h>
#include <stdio.h>
#include <stdlib.h>

#include "cmd/host.h"
#include "cmd/record.h"
#include "libpebs/pmu.h"
#include "util/diag.h"

/* It has to count beside load latency, but its samples are of no use. */
#define AUX_TERMS	"mem-loads-aux,period=2147483647"

struct request {
	struct event_setup *setup;
	const char *name;
	u64 period;
};

static struct event_choice *add(const struct request *request, const char *pmu,
				const char *terms, bool needs_aux)
{
	struct event_setup *setup = request->setup;

	setup->choices = egrow(setup->choices, setup->nr, &setup->room, sizeof(*setup->choices));
	setup->choices[setup->nr] = (struct event_choice){
		.name = request->name,
		.pmu = estrdup(pmu),
		.terms = estrdup(terms),
		.period = request->period,
		.needs_aux = needs_aux,
	};
	return &setup->choices[setup->nr++];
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

/* perf would OR a threshold into the one that the name has, so the name is spelt out. */
static void add_with_ldlat(const struct request *request)
{
	char line[LINE_ROOM], *own, *terms;

	if (!pmu_read("pebs", "events", request->name, line))
		snprintf(line, sizeof(line), "generic=%u", PEBS_GENERIC_LOAD_LATENCY);
	own = strstr(line, ",ldlat=");
	if (own)
		*own = '\0';
	terms = easprintf("%s,ldlat=%llu", line, request->setup->options->ldlat);
	add(request, "pebs", terms, false);
	free(terms);
}

static void add_generic(const struct request *request, unsigned int generic)
{
	struct event_setup *setup = request->setup;
	u64 ldlat = generic == PEBS_GENERIC_LOAD_LATENCY ? setup->options->ldlat : 0;
	const char *const *pmus = kernel_pmus();
	struct pebs_encoding enc;

	if (!event_is_available(setup, request->name))
		die("cannot record %s: %s", request->name,
		    setup->caps.core == PEBS_CORE_UNKNOWN ?
		    "this CPU is not in the tables; give -e Intel's name or a raw code" :
		    "this CPU has no such event");
	setup->has_ldlat |= ldlat;
	if (setup->use_module && ldlat)
		add_with_ldlat(request);
	else if (setup->use_module)
		add(request, "pebs", request->name, false);
	for (unsigned int kind = 0; !setup->use_module && pmus[kind]; kind++) {
		char terms[64];
		int length;

		if (!pmu_has(pmus[kind], ".", "type") || !encode(setup, kind, generic, &enc))
			continue;
		length = snprintf(terms, sizeof(terms), "config=0x%llx", (u64)enc.config);
		if (enc.extra_msr == PEBS_MSR_LDLAT)
			snprintf(terms + length, sizeof(terms) - length, ",ldlat=%llu",
				 ldlat ?: PEBS_DEFAULT_LDLAT);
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
	size_t room = 0, nr = request->setup->nr;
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
	if (request->setup->nr == nr)
		die("-e: there is no event \"%s\" here; see \"perf list\" and pebsdump(1)",
		    request->name);
}

static void add_verbatim(const struct request *request)
{
	char *copy = estrdup(request->name), *rest = copy;
	const char *pmu = strsep(&rest, "/"), *terms = strsep(&rest, "/");

	if (!rest)
		die("-e: \"%s\" lacks its closing slash", request->name);
	add(request, pmu, terms, false)->modifiers = request->name + (rest - copy);
	free(copy);
}

static bool is_plain(const char *name)
{
	for (const char *c = name; *c; c++)
		if (!isalnum((u8)*c) && *c != '_' && *c != '.')
			return false;
	return isalpha((u8)*name);
}

void event_choose(struct event_setup *setup, const char *name, u64 period)
{
	const struct request request = { setup, name, period };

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

static const char *modifiers(const struct event_setup *setup)
{
	return setup->attr.exclude_kernel ? "upp" : "pp";
}

/* "PMU/TERMS/MODIFIERS" goes to perf as it is, but is made precise. */
static char *spell_verbatim(const struct event_setup *setup, const struct event_choice *choice)
{
	if (*choice->modifiers)
		return estrdup(choice->name);
	pmu_try(setup, choice->name, choice->pmu, choice->terms);
	return easprintf("%s%s", choice->name, modifiers(setup));
}

/* The name is the same with or without the module, but Atom cores add their PMU's. */
char *event_label(const struct event_choice *choice)
{
	const char *pmu = choice->pmu;
	bool is_main = !strcmp(pmu, "pebs") || !strcmp(pmu, *kernel_pmus());

	return is_main || choice->modifiers ? estrdup(choice->name) :
					      easprintf("%s.%s", choice->name, pmu);
}

static char *spell(const struct event_setup *setup, const struct event_choice *choice,
		   const char *sampling)
{
	const char *pmu = choice->pmu;
	char *name = event_label(choice), *event;
	char *terms = easprintf("%s%s,name=%s", choice->terms, sampling, name);

	pmu_try(setup, choice->name, pmu, terms);
	if (choice->needs_aux && pmu_has(pmu, "events", "mem-loads-aux"))
		event = easprintf("{%s/" AUX_TERMS "/%s,%s/%s/%s}", pmu,
				  setup->attr.exclude_kernel ? "u" : "", pmu, terms,
				  modifiers(setup));
	else
		event = easprintf("%s/%s/%s", pmu, terms, modifiers(setup));
	free(terms);
	free(name);
	return event;
}

/* @sampling has further terms, each after a comma. */
void event_add(struct words *perf, const struct event_setup *setup,
	       const struct event_choice *choice, const char *sampling)
{
	words_add(perf, estrdup("-e"));
	words_add(perf, choice->modifiers ? spell_verbatim(setup, choice) :
					    spell(setup, choice, sampling));
}

void events_forget(struct event_setup *setup)
{
	for (size_t i = 0; i < setup->nr; i++) {
		free(setup->choices[i].pmu);
		free(setup->choices[i].terms);
	}
	free(setup->choices);
}
