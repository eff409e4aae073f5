// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <glob.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <traceevent/event-parse.h>
#include "util/base/file.h"
#include "util/record/events/tracepoint.h"

#define FORMAT_LIMIT (1 << 20)

/* Enter the folder of tracefs that lists the events into @dir. */
static int find_events_dir(char dir[PATH_MAX], struct error *err)
{
	static const char *const mounts[] = { "kernel/tracing", "kernel/debug/tracing" };

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		snprintf(dir, PATH_MAX, "%s/%s/events", sysfs__root(), mounts[i]);
		if (!access(dir, R_OK | X_OK))
			return 0;
		if (errno == EACCES)
			return error__errno(
				err,
				"tracepoints are listed in %s, which this user cannot read; run as root",
				dir);
	}
	return error__set(
		err, -ENOENT,
		"tracefs is not mounted; as root, run 'mount -t tracefs none %s/kernel/tracing'",
		sysfs__root());
}

/* The files called @leaf of the matching tracepoints, sorted, so that each system is one run. */
static int find_files(glob_t *found, const char *dir, const char *system, const char *name,
		      const char *leaf, struct error *err)
{
	char *pattern;
	int ret;

	pattern = xasprintf("%s/%s/%s/%s", dir, system, name, leaf);
	ret = glob(pattern, 0, NULL, found);
	free(pattern);
	if (ret == GLOB_NOSPACE)
		xmalloc_failed(BUFSIZ);
	return ret ? error__set(err, -ENOENT, "no such tracepoint in %s", dir) : 0;
}

/* @system points into @path, where the system's name begins. */
static int add_tracepoint(event_list *list, struct tep_handle *tep, const char *path,
			  const char *system, struct error *err)
{
	struct tep_event *format;
	struct event *event;
	size_t size;
	char *text;
	int ret = file__read(path, FORMAT_LIMIT, &text, &size, err);

	if (ret)
		return ret;
	ret = tep_parse_format(tep, &format, text, size, "");
	free(text);
	/* A print format that the library cannot follow does not stop a recording. */
	if (ret && !format)
		return error__set(err, -EBADMSG, "%s: not a tracepoint's format", path);
	event = vec__add(list);
	snprintf(event->name, sizeof(event->name), "%.*s:%s", (int)strcspn(system, "/"), system,
		 format->name);
	event->attr.type = PERF_TYPE_TRACEPOINT;
	event->attr.config = format->id;
	return 0;
}

int tracepoint__find(event_list *list, const char *system, const char *name, struct error *err)
{
	struct tep_handle *tep;
	char dir[PATH_MAX];
	glob_t found;
	int ret = find_events_dir(dir, err) ?: find_files(&found, dir, system, name, "format", err);

	if (ret)
		return ret;
	tep_set_loglevel(TEP_LOG_NONE);
	tep = xnonnull(tep_alloc());
	for (size_t i = 0; !ret && i < found.gl_pathc; i++)
		ret = add_tracepoint(list, tep, found.gl_pathv[i],
				     found.gl_pathv[i] + strlen(dir) + 1, err);
	tep_free(tep);
	globfree(&found);
	return ret;
}

static void put_u32(FILE *fp, u32 value)
{
	fwrite(&value, sizeof(value), 1, fp);
}

static void put_u64(FILE *fp, u64 value)
{
	fwrite(&value, sizeof(value), 1, fp);
}

static void put_name(FILE *fp, const char *name, size_t len)
{
	fwrite(name, len, 1, fp);
	fputc('\0', fp);
}

/* The file @leaf in the folder that the first @len bytes of @dir name, after its size. */
static int put_file(FILE *fp, const char *dir, size_t len, const char *leaf, struct error *err)
{
	char *text = file__read_text("%.*s/%s", (int)len, dir, leaf);

	if (!text)
		return error__errno(err, "%.*s/%s: %m", (int)len, dir, leaf);
	put_u64(fp, strlen(text) + 1);
	fprintf(fp, "%s\n", text);
	free(text);
	return 0;
}

static bool has_one_of(const char *id_path, const u64 *ids, size_t nr)
{
	char *text = file__read_text("%s", id_path);
	bool found = false;

	for (size_t i = 0; text && i < nr; i++)
		found |= strtoull(text, NULL, 10) == ids[i];
	free(text);
	return found;
}

/* Each tracepoint goes out as a system of its own; readers allow a name to repeat. */
static int put_systems(FILE *fp, const char *dir, const u64 *ids, size_t nr, struct error *err)
{
	VEC(const char *) paths = {};
	glob_t found;
	int ret = find_files(&found, dir, "*", "*", "id", err);

	if (ret)
		return ret;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (has_one_of(found.gl_pathv[i], ids, nr))
			vec__push(&paths, found.gl_pathv[i]);
	put_u32(fp, paths.nr);
	for (size_t i = 0; !ret && i < paths.nr; i++) {
		const char *path = paths.v[i], *system = path + strlen(dir) + 1;

		put_name(fp, system, strcspn(system, "/"));
		put_u32(fp, 1);
		ret = put_file(fp, path, strlen(path) - strlen("/id"), "format", err);
	}
	vec__exit(&paths);
	globfree(&found);
	return ret;
}

int tracepoint__write_formats(FILE *fp, const u64 *ids, size_t nr, struct error *err)
{
	static const char *const headers[] = { "header_page", "header_event" };
	static const char magic[] = "\027\010\104tracing0.6";
	char dir[PATH_MAX];
	int ret = find_events_dir(dir, err);

	fwrite(magic, sizeof(magic), 1, fp);
	fputc(BYTE_ORDER == BIG_ENDIAN, fp);
	fputc(sizeof(long), fp);
	put_u32(fp, sysconf(_SC_PAGESIZE));
	for (size_t i = 0; !ret && i < ARRAY_SIZE(headers); i++) {
		put_name(fp, headers[i], strlen(headers[i]));
		ret = put_file(fp, dir, strlen(dir), headers[i], err);
	}
	put_u32(fp, 0); /* ftrace's own formats */
	ret = ret ?: put_systems(fp, dir, ids, nr, err);
	put_u32(fp, 0); /* kallsyms */
	put_u32(fp, 0); /* printk formats */
	put_u64(fp, 0); /* command names */
	return ret;
}
