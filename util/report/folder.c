// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <sys/stat.h>
#include "util/base/file.h"
#include "util/base/quote.h"
#include "util/base/words.h"
#include "util/report/folder.h"

bool path__is_folder(const char *path)
{
	struct stat st;

	return strcmp(path, "-") && !stat(path, &st) && S_ISDIR(st.st_mode);
}

static void result_folder__list_settings(struct result_folder *folder)
{
	const char *const *others = WORDS("", "#*", "file *", "source *", "include *", "link *",
					  "end");
	char *text;
	size_t size;
	FILE *fp = xnonnull(open_memstream(&text, &size));

	result__print(&folder->result, fp);
	fclose(fp);
	/* The first line only names the format. */
	for (char *rest = strchr(text, '\n'); rest;) {
		const char *line = strsep(&rest, "\n");

		if (!word__matches(line, others))
			texts__add(&folder->settings, "%s", line);
	}
	free(text);
}

/* Return the number that the JSON object @text has as its own member "speedup", or NAN. */
static double find_speedup(const char *text)
{
	static const char key[] = "\"speedup\"";
	bool in_string = false;
	int depth = 0;

	for (; *text; text++) {
		if (in_string && *text == '\\' && text[1]) {
			text++;
		} else if (!in_string && depth == 1 && !strncmp(text, key, strlen(key))) {
			text += strlen(key);
			return strtod(text + strspn(text, ": \t\r\n"), NULL) ?: NAN;
		} else if (*text == '"') {
			in_string = !in_string;
		} else if (!in_string) {
			depth += (*text == '{') - (*text == '}');
		}
	}
	return NAN;
}

static void result_folder__read_speedup(struct result_folder *folder)
{
	struct path path = result__path(folder->path, MEASUREMENT);
	struct stat st;
	size_t size;
	char *text;

	if (lstat(path.str, &st) || !S_ISREG(st.st_mode) ||
	    file__read(path.str, MANIFEST_MAX_BYTES, &text, &size, NULL))
		return;
	folder->speedup = find_speedup(text);
	free(text);
}

int result_folder__init(struct result_folder *folder, const char *path, struct messages *messages,
			struct error *err)
{
	struct result *result = &folder->result;
	u32 stamp;
	int ret;

	*folder = (struct result_folder){ .path = path, .speedup = NAN };
	if (!path__exists(result__path(path, MANIFEST).str))
		return error__set(
			err, -EISDIR,
			"%s has no manifest, so it is no result of 'perf autofdo optimize'; name a profile in it, not the folder",
			path);
	ret = result__read(result, path, err) ?: result__stamp(result, path, &stamp, err);
	if (ret)
		return ret;
	if (!result__warn_of_changes(result, path, messages))
		result_folder__read_speedup(folder);
	result_folder__list_settings(folder);
	vec__for_each(&result->profiles, profile)
		texts__add(&folder->profiles, "%s", result__path(path, profile->name).str);
	return 0;
}

void result_folder__exit(struct result_folder *folder)
{
	result__exit(&folder->result);
	texts__exit(&folder->settings);
	texts__exit(&folder->profiles);
}

void result_folder__print_speedup(const struct result_folder *folder, FILE *fp)
{
	if (isnan(folder->speedup))
		fputs("not measured", fp);
	else
		fprintf(fp, "%.3f times as fast as the plain build", folder->speedup);
}

typedef VEC(struct report) report_list;

static size_t result_folder__nr_sources(const struct result_folder *folder)
{
	size_t nr = 0;

	vec__for_each(&folder->result.entries, entry)
		nr += entry->kind != ENTRY_LINK;
	return nr;
}

static void result_folder__print_text(const struct result_folder *folder, report_list *reports,
				      const struct report_options *options, FILE *fp)
{
	size_t nr = result_folder__nr_sources(folder);

	quote__terminal(fp, folder->path);
	fprintf(fp, ": a result for %zu source file%s; ", nr, nr == 1 ? "" : "s");
	result_folder__print_speedup(folder, fp);
	fputc('\n', fp);
	vec__for_each(&folder->settings, line) {
		fputs("  ", fp);
		quote__terminal(fp, *line);
		fputc('\n', fp);
	}
	vec__for_each(reports, report) {
		if (!report->funcs.nr)
			continue;
		fputc('\n', fp);
		report__print_text(report, options, fp);
	}
}

static void result_folder__print_json(const struct result_folder *folder, report_list *reports,
				      const struct report_options *options, FILE *fp)
{
	struct json json = { .fp = fp };

	json__begin_object(&json, NULL);
	json__string(&json, "path", folder->path);
	json__double(&json, "speedup", folder->speedup);
	json__u64(&json, "sources", result_folder__nr_sources(folder));
	json__texts(&json, "settings", &folder->settings);
	json__begin_array(&json, "profiles");
	vec__for_each(reports, report)
		if (report->funcs.nr)
			report__json(report, options, &json);
	json__end_array(&json);
	json__end_object(&json);
}

int result_folder__report(const struct result_folder *folder, const struct report_options *options,
			  bool as_json, FILE *fp, struct error *err)
{
	struct report_options each = *options;
	report_list reports = {};
	size_t nr_funcs = 0;
	int ret = 0;

	each.one_of_several = folder->profiles.nr > 1;
	/* A report points into itself, so the list must not move. */
	vec__reserve(&reports, folder->profiles.nr);
	for (size_t i = 0; !ret && i < folder->profiles.nr; i++) {
		ret = report__init(vec__add(&reports), folder->profiles.v[i], &each, err);
		nr_funcs += reports.v[i].funcs.nr;
	}
	if (!ret && !nr_funcs && options->pattern)
		ret = error__set(err, -ENOENT, "%s: no function's name contains '%s'", folder->path,
				 options->pattern);
	if (!ret && as_json)
		result_folder__print_json(folder, &reports, options, fp);
	else if (!ret)
		result_folder__print_text(folder, &reports, options, fp);
	vec__for_each(&reports, report)
		report__exit(report);
	vec__exit(&reports);
	return ret;
}
