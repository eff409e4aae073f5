// SPDX-License-Identifier: GPL-2.0
/*
 * perf's event syntax:
 *
 *	list:	item [, item]...
 *	item:	event | { event [, event]... } [:modifiers]
 *	event:	name [:modifiers] | name/[term [, term]...]/[modifiers] | system:name [:modifiers]
 *	term:	key [= value]
 *
 * A group is read once for each core PMU that it is repeated on.
 */
#include <ctype.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <linux/string.h>
#include "util/record/events/parse.h"
#include "util/record/events/tracepoint.h"
#include "util/record/events/vendor-events.h"
#include "util/record/events/vendor.h"

#define BLANKS " \t\r\n"
#define MODIFIERS "ukhIGHpPSDWe"
#define MAX_TERMS 64
#define CONTEXT_WIDTH 60

struct word {
	const char *at;
	char str[EVENT_NAME_MAX / 2];
};

struct terms {
	size_t nr;
	struct term {
		struct word key, value;
	} v[MAX_TERMS];
};

struct parser {
	const struct machine *machine;
	const char *text, *pos;
	event_list *list;
	struct error *err;
	const struct pmu *core; /* takes the events that name no PMU */
	bool used_core; /* some event of this item was given to it */
	bool lacking; /* It lacks an alias that another core PMU has. */
	const struct pmu *named_core; /* the core PMU that this item names, if any */
	/* An alias that several PMUs outside the cores have is read once for each. */
	const struct pmu *next_owner;
	bool repeats;
	struct vendor_events vendor_events;
};

/* Add the text, with a mark under @at, to the message that ->err holds. */
static int parser__point(struct parser *p, const char *at, int code)
{
	const char *from = at - p->text > CONTEXT_WIDTH ? at - CONTEXT_WIDTH : p->text;
	char shown[2 * CONTEXT_WIDTH + 1];
	int column = 0;

	snprintf(shown, sizeof(shown), "%s", from);
	for (size_t i = 0; shown[i]; i++) {
		if (iscntrl((unsigned char)shown[i]))
			shown[i] = ' ';
		/* UTF-8's continuation bytes take no column. */
		column += from + i < at && (shown[i] & 0xc0) != 0x80;
	}
	error__prefix(p->err, "bad event: ");
	error__append(p->err, "\n  %s\n  %*s^", shown, column, "");
	return code;
}

#define parser__fail(p, at, ...) parser__point(p, at, error__set((p)->err, -EINVAL, __VA_ARGS__))

static bool parser__take(struct parser *p, char c)
{
	p->pos += strspn(p->pos, BLANKS);
	if (*p->pos != c)
		return false;
	p->pos++;
	return true;
}

static int parser__word(struct parser *p, struct word *word, const char *what)
{
	bool quoted = parser__take(p, '\'');
	size_t len = strcspn(p->pos, quoted ? "'" : ",/:{}='" BLANKS);

	word->at = p->pos;
	if (!len)
		return parser__fail(p, p->pos, "expected %s", what);
	if (len >= sizeof(word->str))
		return parser__fail(p, p->pos, "longer than %zu characters", sizeof(word->str) - 1);
	snprintf(word->str, len + 1, "%s", p->pos);
	p->pos += len;
	return quoted && !parser__take(p, '\'') ? parser__fail(p, p->pos, "expected a quote") : 0;
}

/* Read terms up to @end, and step past it. */
static int parser__terms(struct parser *p, struct terms *terms, char end)
{
	terms->nr = 0;
	if (parser__take(p, end))
		return 0;
	do {
		struct term *term = &terms->v[terms->nr];
		int ret;

		if (terms->nr++ == MAX_TERMS)
			return parser__fail(p, p->pos, "more than %d terms", MAX_TERMS);
		term->value = (struct word){};
		ret = parser__word(p, &term->key, "a term, such as event=0xc4");
		if (!ret && parser__take(p, '='))
			ret = parser__word(p, &term->value, "a value");
		if (ret)
			return ret;
	} while (parser__take(p, ','));
	return parser__take(p, end) ? 0 : parser__fail(p, p->pos, "expected ',' or a closing '/'");
}

static bool to_number(const char *text, int base, u64 *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, base);
	return isxdigit((unsigned char)*text) && !*end && !errno;
}

static bool to_raw_config(const char *name, u64 *config)
{
	return name[0] == 'r' && to_number(name + 1, 16, config);
}

static bool matches_any(const char *const *patterns, const char *name)
{
	for (; *patterns; patterns++)
		if (!fnmatch(*patterns, name, FNM_CASEFOLD))
			return true;
	return false;
}

static bool parser__is_taken_branch(const struct parser *p, const char *name)
{
	const struct arch_pmu_ops *ops = p->machine->arch->pmu;

	return ops && matches_any(ops->taken_branch_names, name);
}

static bool parser__is_known_elsewhere(const struct parser *p, const char *name)
{
	const struct arch_pmu_ops *ops = p->machine->arch->pmu;

	return (ops && matches_any(ops->known_names, name)) || parser__is_taken_branch(p, name);
}

/* The terms that @name stands for on @pmu, or NULL. */
static const char *parser__alias(const struct parser *p, const struct pmu *pmu, const char *name)
{
	/* NAME.scale and NAME.unit only describe an alias. */
	const char *listed = strchr(name, '.') ? NULL : pmu_folder__find(&pmu->aliases, name);

	if (pmu->core && parser__is_taken_branch(p, name))
		return machine__branch_recorder(p->machine, pmu).terms;
	return listed ?: vendor_events__find(&p->vendor_events, pmu, name);
}

static void parser__explain_no_perf(struct parser *p)
{
	if (p->vendor_events.no_perf)
		error__append(p->err,
			      "; for a vendor's name, install perf, which has their tables");
}

static int parser__unknown_term(struct parser *p, const struct pmu *pmu, const struct word *key)
{
	error__format(p->err, -EINVAL, "unknown term or event '%s'; the terms here are", key->str);
	for (size_t i = 0; pmu && i < pmu->formats.nr && i < MAX_TERMS; i++)
		error__append(p->err, " %.20s,", pmu->formats.v[i].name);
	error__append(p->err, " config, config1, config2, name, period and freq");
	parser__explain_no_perf(p);
	return parser__point(p, key->at, -EINVAL);
}

static int parser__set_term(struct parser *p, struct event *event, const struct pmu *pmu,
			    const struct term *term)
{
	const char *key = term->key.str, *text = term->value.str, *format;
	const char *at = term->value.at ?: term->key.at;
	char whole_word[sizeof(term->key.str) + sizeof(":0-63")];
	bool is_freq = !strcmp(key, "freq");
	u64 value = 1;

	if (!strcmp(key, "name") && *text) {
		snprintf(event->name, sizeof(event->name), "%s", text);
		return 0;
	}
	format = pmu ? pmu_folder__find(&pmu->formats, key) : NULL;
	if (!format && !fnmatch("config?([12])", key, FNM_EXTMATCH)) {
		snprintf(whole_word, sizeof(whole_word), "%s:0-63", key);
		format = whole_word;
	}
	if (!format && !is_freq && strcmp(key, "period"))
		return parser__unknown_term(p, pmu, &term->key);
	if (*text && !to_number(text, strncasecmp(text, "0x", 2) ? 10 : 16, &value))
		return parser__fail(p, at, "%s needs a 64-bit number, such as 196 or 0xc4", key);
	if (format) {
		if (!pmu_format__set(format, value, &event->attr, p->err))
			return 0;
		error__prefix(p->err, "%s: ", key);
		return parser__point(p, at, -EINVAL);
	}
	if (!*text || !value || value > INT64_MAX)
		return parser__fail(p, at, "%s needs a number above 0", key);
	event->attr.freq = is_freq;
	event->attr.sample_period = value;
	return 0;
}

static const char *alias_property(const struct pmu *pmu, const struct word *alias,
				  const char *property)
{
	char name[2 * sizeof(alias->str)];

	snprintf(name, sizeof(name), "%s.%s", alias->str, property);
	return pmu_folder__find(&pmu->aliases, name);
}

/* Apply @text, which sysfs or a vendor gives for the alias @name. */
static int parser__set_alias(struct parser *p, struct event *event, const struct pmu *pmu,
			     const struct word *name, const char *text)
{
	struct parser inner = { .machine = p->machine, .text = text, .pos = text };
	struct terms terms;
	const char *scale;
	int ret;

	if (event__set_generic(event, text))
		return 0;
	ret = parser__terms(&inner, &terms, '\0');
	/* A '?' stands for a value that the user gives. */
	for (size_t i = 0; !ret && i < terms.nr; i++)
		if (strcmp(terms.v[i].value.str, "?"))
			ret = parser__set_term(&inner, event, pmu, &terms.v[i]);
	if (ret)
		return parser__fail(p, name->at, "%s defines it as '%.200s', which makes no sense",
				    pmu->name, text);
	scale = alias_property(pmu, name, "scale");
	event->scale = scale ? strtod(scale, NULL) : 1;
	event->unit = alias_property(pmu, name, "unit");
	return 0;
}

/* If perf knows @name as an event of @pmu, apply it and return 1. */
static int parser__set_vendor_event(struct parser *p, struct event *event, const struct pmu *pmu,
				    const struct word *name)
{
	const char *terms;

	vendor_events__ask(&p->vendor_events, p->machine, name->str);
	terms = parser__alias(p, pmu, name->str);
	if (!terms)
		return 0;
	return parser__set_alias(p, event, pmu, name, terms) ?: 1;
}

/* If @term names a whole event of @pmu, apply it and return 1. */
static int parser__set_named(struct parser *p, struct event *event, const struct pmu *pmu,
			     const struct term *term)
{
	const char *name = term->key.str, *alias = parser__alias(p, pmu, name);
	struct event generic = *event;
	u64 config;

	if (term->value.at || pmu__has_format(pmu, name))
		return 0;
	if (alias)
		return parser__set_alias(p, event, pmu, &term->key, alias) ?: 1;
	if (pmu->core && event__set_generic(&generic, name) && event__is_for_cores(&generic))
		*event = generic;
	else if (to_raw_config(name, &config))
		event->attr.config = config;
	else if (parser__is_known_elsewhere(p, name))
		event->attr.type = EVENT_TYPE_ABSENT;
	else
		return parser__set_vendor_event(p, event, pmu, &term->key);
	return 1;
}

/* Aliases go first, so that the other terms replace their values whatever the order. */
static int parser__set_terms(struct parser *p, struct event *event, const struct pmu *pmu,
			     const struct terms *terms)
{
	bool done[MAX_TERMS] = {};
	int ret = 0;

	for (size_t i = 0; pmu && i < terms->nr; i++) {
		ret = parser__set_named(p, event, pmu, &terms->v[i]);
		if (ret < 0)
			return ret;
		done[i] = ret;
	}
	if (event->attr.type == EVENT_TYPE_ABSENT)
		return 0;
	for (size_t i = 0; i < terms->nr; i++) {
		ret = done[i] ? 0 : parser__set_term(p, event, pmu, &terms->v[i]);
		if (ret)
			return ret;
	}
	if (pmu)
		event__bind(event, p->machine, pmu);
	return 0;
}

static void event__set_modifier(struct event *event, char letter)
{
	struct perf_event_attr *attr = &event->attr;

	if (strchr("ukh", letter) && !event->has_levels) {
		event->has_levels = true;
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
	}
	attr->exclude_user &= letter != 'u';
	attr->exclude_kernel &= letter != 'k';
	attr->exclude_hv &= letter != 'h';
	attr->exclude_idle |= letter == 'I';
	attr->exclude_host |= letter == 'G';
	attr->exclude_guest |= letter == 'H';
	if (attr->exclude_host && attr->exclude_guest)
		attr->exclude_host = attr->exclude_guest = 0;
	attr->pinned |= letter == 'D' && !event->member;
	attr->exclusive |= letter == 'e' && !event->member;
	attr->sample_type |= letter == 'S' ? PERF_SAMPLE_READ : 0;
	event->weak |= letter == 'W';
	event->best_precision |= letter == 'P';
	if (letter == 'P')
		attr->precise_ip = EVENT_MAX_PRECISE;
	else if (letter == 'p' && attr->precise_ip < EVENT_MAX_PRECISE)
		attr->precise_ip++;
}

/* Apply any modifiers to the events from @first on. Only after a '/' do they need no colon. */
static int parser__modifiers(struct parser *p, size_t first, bool after_slash)
{
	bool colon = parser__take(p, ':');
	size_t len = colon || after_slash ? strcspn(p->pos, ",}" BLANKS) : 0;
	int precise = 0;

	if (colon && !len)
		return parser__fail(p, p->pos, "expected modifiers, out of " MODIFIERS);
	for (; len--; p->pos++) {
		if (!strchr(MODIFIERS, *p->pos))
			return parser__fail(p, p->pos, "unknown modifier; there are " MODIFIERS);
		precise += *p->pos == 'p';
		if (precise > EVENT_MAX_PRECISE)
			return parser__fail(p, p->pos, "the most precise is ppp");
		for (size_t i = first; i < p->list->nr; i++)
			event__set_modifier(&p->list->v[i], *p->pos);
	}
	return 0;
}

static const struct pmu *parser__next_owner(const struct parser *p, const struct pmu *owner,
					    const char *name)
{
	vec__for_each(&p->machine->pmus, pmu)
		if (pmu > owner && parser__alias(p, pmu, name))
			return pmu;
	return NULL;
}

/* The terms of the bare alias @name, and its *@owner: the current core if any core lists it. */
static const char *parser__find_alias(struct parser *p, const char *name, const struct pmu **owner)
{
	vec__for_each(&p->machine->pmus, pmu) {
		const char *terms = parser__alias(p, pmu, name);
		const char *own = terms && pmu->core ? parser__alias(p, p->core, name) : NULL;

		if (!terms || (p->next_owner && pmu < p->next_owner))
			continue;
		p->next_owner = pmu->core ? NULL : parser__next_owner(p, pmu, name);
		p->repeats |= !!p->next_owner;
		p->used_core |= pmu->core;
		p->lacking |= pmu->core && !own;
		*owner = own ? p->core : pmu;
		return own ?: terms;
	}
	return NULL;
}

static int parser__unknown_name(struct parser *p, const struct word *name, bool has_terms)
{
	if (!has_terms) {
		error__format(
			p->err, -EINVAL,
			"unknown event '%s'; give a generic name such as cycles, a name from 'perf list', rNNN or PMU/TERMS/",
			name->str);
		parser__explain_no_perf(p);
		return parser__point(p, name->at, -EINVAL);
	}
	error__format(p->err, -EINVAL, "unknown PMU '%s'; this machine has", name->str);
	for (size_t i = 0; i < p->machine->pmus.nr && i < 16; i++)
		error__append(p->err, "%s %.40s", i ? "," : "", p->machine->pmus.v[i].name);
	error__append(p->err, p->machine->pmus.nr ? "" : " none");
	return parser__point(p, name->at, -EINVAL);
}

/* As in perf, a PMU's name may lack its number and the prefix uncore_. */
static bool pmu_is_called(const struct pmu *pmu, const char *name)
{
	const char *rest = pmu->name;

	if (strstarts(rest, "uncore_") && !strstarts(name, "uncore_"))
		rest += strlen("uncore_");
	if (!strstarts(rest, name))
		return false;
	rest += strlen(name);
	if (!*rest)
		return true;
	rest += *rest == '_';
	/* The number may be a device's address, but a letter or two are part of the name. */
	return *rest && !rest[strspn(rest, strlen(rest) > 2 ? "0123456789abcdef" : "0123456789")];
}

/* Return the PMU that @name means. If it means several, each reading of the event gets the next. */
static const struct pmu *parser__find_pmu(struct parser *p, const char *name)
{
	const struct pmu *found = machine__find_pmu(p->machine, name), *from = p->next_owner;

	if (found)
		return found;
	vec__for_each(&p->machine->pmus, pmu) {
		if ((from && pmu < from) || !pmu_is_called(pmu, name))
			continue;
		p->next_owner = found ? pmu : NULL;
		if (found)
			break;
		found = pmu;
	}
	return found;
}

/* Fill in @event from its first word, and set *@pmu to the PMU whose terms may follow. */
static int parser__resolve(struct parser *p, struct event *event, const struct word *name,
			   bool has_terms, const struct pmu **pmu)
{
	u64 config;

	event->attr.type = PERF_TYPE_RAW;
	*pmu = has_terms ? parser__find_pmu(p, name->str) : NULL;
	if (*pmu) {
		if ((*pmu)->core)
			p->named_core = *pmu;
		return 0;
	}
	if (to_raw_config(name->str, &config)) {
		event->attr.config = config;
	} else if (!event__set_generic(event, name->str)) {
		const char *terms = parser__find_alias(p, name->str, pmu);

		if (!terms && !parser__is_known_elsewhere(p, name->str)) {
			vendor_events__ask(&p->vendor_events, p->machine, name->str);
			terms = parser__find_alias(p, name->str, pmu);
		}
		if (terms)
			return parser__set_alias(p, event, *pmu, name, terms);
		if (!parser__is_known_elsewhere(p, name->str))
			return parser__unknown_name(p, name, has_terms);
		event->attr.type = EVENT_TYPE_ABSENT;
	}
	if (event__is_for_cores(event)) {
		*pmu = p->core;
		p->used_core = true;
	}
	return 0;
}

static int parser__counter(struct parser *p, const struct word *name)
{
	struct event event = { .cpus = p->machine->online, .scale = 1 };
	bool has_terms = parser__take(p, '/');
	const struct pmu *pmu;
	struct event *added;
	struct terms terms;
	const char *rest;
	int ret;

	terms.nr = 0;
	ret = parser__resolve(p, &event, name, has_terms, &pmu);
	if (!ret && has_terms)
		ret = parser__terms(p, &terms, '/');
	ret = ret ?: parser__set_terms(p, &event, pmu, &terms);
	if (ret)
		return ret;
	vec__push(p->list, event);
	rest = p->pos;
	ret = parser__modifiers(p, p->list->nr - 1, has_terms);
	if (ret || *event.name)
		return ret;

	/* Copies for different PMUs are told apart as perf does it: cpu_core/cycles/u. */
	if (pmu && !has_terms && (pmu->core ? machine__is_hybrid(p->machine) : p->repeats)) {
		rest += *rest == ':';
		snprintf(event.name, sizeof(event.name), "%.60s/%s/%.*s", pmu->name, name->str,
			 (int)(p->pos - rest), rest);
	} else if (pmu && has_terms && pmu_is_called(pmu, name->str)) {
		rest = name->at + strlen(name->str);
		snprintf(event.name, sizeof(event.name), "%.60s%.*s", pmu->name,
			 (int)(p->pos - rest), rest);
	} else {
		snprintf(event.name, sizeof(event.name), "%.*s", (int)(p->pos - name->at),
			 name->at);
	}
	added = &p->list->v[p->list->nr - 1];
	memcpy(added->name, event.name, sizeof(event.name));
	added->joiner = strpbrk(event.name, "/:") ? "" : ":";
	return 0;
}

static int parser__counters(struct parser *p, const struct word *name)
{
	const char *rest = p->pos;
	int ret;

	p->next_owner = NULL;
	p->repeats = false;
	do {
		p->pos = rest;
		ret = parser__counter(p, name);
	} while (!ret && p->next_owner);
	return ret;
}

static int parser__tracepoint(struct parser *p, const struct word *system)
{
	size_t first = p->list->nr;
	struct word name;
	int ret = parser__word(p, &name, "a tracepoint's name");

	if (ret)
		return ret;
	ret = tracepoint__find(p->list, system->str, name.str, p->err);
	if (ret)
		return parser__point(p, system->at, ret);
	for (size_t i = first; i < p->list->nr; i++) {
		p->list->v[i].cpus = p->machine->online;
		p->list->v[i].scale = 1;
		p->list->v[i].joiner = ":";
	}
	return parser__modifiers(p, first, false);
}

/* A colon starts a tracepoint's name, unless it follows an event or modifiers follow it. */
static bool parser__at_tracepoint(const struct parser *p, const struct word *name)
{
	struct event generic;
	u64 config;

	if (*p->pos != ':' || event__set_generic(&generic, name->str) ||
	    to_raw_config(name->str, &config) || parser__is_known_elsewhere(p, name->str))
		return false;
	return strspn(p->pos + 1, MODIFIERS) < strcspn(p->pos + 1, ",}" BLANKS);
}

static int parser__event(struct parser *p)
{
	struct word name;
	int ret = parser__word(p, &name, "an event");

	if (ret)
		return ret;
	if (parser__at_tracepoint(p, &name) && parser__take(p, ':'))
		ret = parser__tracepoint(p, &name);
	else
		ret = parser__counters(p, &name);
	if (!ret && p->list->nr > EVENT_LIST_MAX)
		return parser__fail(p, name.at, "more than %d events", EVENT_LIST_MAX);
	return ret;
}

/* Read an event or a group for @core, which is NULL on a machine that has no core PMU. */
static int parser__item_on(struct parser *p, const char *start, const struct pmu *core)
{
	size_t first = p->list->nr;

	p->pos = start;
	p->core = core;
	p->named_core = NULL;
	p->used_core = p->lacking = false;
	if (!parser__take(p, '{'))
		return parser__event(p);
	do {
		int ret = parser__event(p);

		if (ret)
			return ret;
	} while (parser__take(p, ','));
	if (!parser__take(p, '}'))
		return parser__fail(p, p->pos, "expected ',' or a closing '}'");
	for (size_t i = first + 1; i < p->list->nr; i++)
		p->list->v[i].member = true;
	return parser__modifiers(p, first, false);
}

static int parser__item(struct parser *p)
{
	const struct machine *machine = p->machine;
	size_t first = p->list->nr;
	const char *start = p->pos;
	int ret = parser__item_on(p, start, machine->nr_core_pmus ? machine->pmus.v : NULL);

	if (ret || !p->used_core || !machine__is_hybrid(machine))
		return ret;
	p->list->nr = first;
	if (p->named_core)
		return parser__item_on(p, start, p->named_core);
	machine__for_each_core_pmu(machine, core) {
		size_t kept = p->list->nr;

		ret = parser__item_on(p, start, core);
		if (ret)
			return ret;
		if (p->lacking)
			p->list->nr = kept;
	}
	if (p->list->nr == first)
		return parser__fail(p, start, "no one PMU has all the events of this group");
	return 0;
}

int event_list__parse(event_list *list, const struct machine *machine, const char *text,
		      struct error *err)
{
	struct parser p = {
		.machine = machine, .text = text, .pos = text, .list = list, .err = err
	};
	size_t first = list->nr;
	int ret;

	do
		ret = parser__item(&p);
	while (!ret && parser__take(&p, ','));
	if (!ret && !parser__take(&p, '\0'))
		ret = parser__fail(&p, p.pos, "expected ',' or the end");
	if (ret)
		list->nr = first;
	for (size_t i = first; i < list->nr; i++)
		list->v[i].attr.size = sizeof(list->v[i].attr);
	vendor_events__exit(&p.vendor_events);
	return ret;
}

int event_list__add(event_list *list, const struct machine *machine, struct error *err,
		    const char *fmt, ...)
{
	va_list args;
	char *text;
	int ret;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	ret = event_list__parse(list, machine, text, err);
	free(text);
	return ret;
}
