// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/profile/codec.h"
#include "util/profile/hashes.h"
#include "util/profile/merge.h"
#include "util/profile/pprof.h"

#define GCOV_DISCRIMINATOR_MASK 0xffffU
#define FLOW_SENSITIVE_BASE_MASK 0xffU

static const struct {
	const char *name, *description;
	int (*encode)(struct encoder *enc);
	bool holds_probes;
} formats[] = {
	[PROFILE_GCOV1] = { "gcov", "gcov 1, for GCC up to 11", gcov__encode, false },
	[PROFILE_GCOV2] = { "gcov", "gcov 2, for GCC 12 to 15", gcov__encode, false },
	[PROFILE_GCOV3] = { "gcov", "gcov 3, for GCC 16 and later", gcov__encode, false },
	[PROFILE_LLVM] = { "llvm", "LLVM extensible binary", llvm_binary__encode, true },
	[PROFILE_LLVM_TEXT] = { "llvm-text", "LLVM text", llvm_text__encode, true },
	[PROFILE_LLVM_ZLIB] = { "llvm", "LLVM extensible binary, compressed", llvm_binary__encode,
				true },
	[PROFILE_LLVM_RAW] = { "llvm", "LLVM raw binary", llvm_binary__encode, false },
	[PROFILE_PPROF] = { "pprof", "pprof", NULL, false },
};

static const char is_recording[] = "is a recording; 'perf autofdo convert' makes a profile of it";
static const char is_program[] = "is a program, not a profile";
static const char is_bolt[] =
	"is for BOLT and holds addresses; only 'perf autofdo merge' reads it, and adds it to others of its kind";
static const char is_instrumented[] =
	"holds the counters of an instrumented build; llvm-profdata reads those";
static const char is_utf16[] = "is UTF-16 text; save it as UTF-8";

/* Files that people may take for a profile, by a pattern for their first line. */
static const struct {
	const char *pattern, *what;
} lookalikes[] = {
	{ "PERFILE2*", is_recording },
	{ "2ELIFREP*", is_recording },
	{ "\177ELF*", is_program },
	{ "\x1f\x8b*", "is compressed; gunzip it first" },
	{ "\xff\xfe*", is_utf16 },
	{ "\xfe\xff*", is_utf16 },
	{ "\xfflprof*", is_instrumented },
	{ "\x81rforpl*", is_instrumented },
	{ "[BFfTRrS] *[0-9a-f] [0-9]*", is_bolt },
	{ "[0-4] * * [0-9]*", is_bolt },
	{ "E [a-z]*", is_bolt },
	{ "no_lbr *", is_bolt },
	{ "no_lbr", is_bolt },
	{ "boltedcollection", is_bolt },
};

const char *profile_format__name(enum profile_format format)
{
	return formats[format].name;
}

const char *profile_format__describe(enum profile_format format)
{
	return formats[format].description;
}

enum profile_format profile_format__common(unsigned int set)
{
	enum profile_format first = ffs(set) - 1;

	if (set == 1U << first)
		return first;
	return profile_format__is_gcov(first) ? 0 : PROFILE_LLVM;
}

static const char *find_lookalike(const void *data, size_t size)
{
	char line[1024] = "";

	memcpy(line, data, min(size, sizeof(line) - 1));
	line[strcspn(line, "\r\n")] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(lookalikes); i++)
		if (!fnmatch(lookalikes[i].pattern,
			     line + (strstarts(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) :
									0),
			     0))
			return lookalikes[i].what;
	return NULL;
}

static void decode_text(struct decoder *dec)
{
	const char *lookalike;

	if (!memchr(dec->cur.data, '\0', dec->cur.size))
		llvm_text__decode(dec);
	if (dec->profile->funcs.nr)
		return;
	/* Text has no magic number, so without one good line it may be anything. */
	lookalike = find_lookalike(dec->cur.data, dec->cur.size);
	if (lookalike)
		dec->ret = error__set(dec->err, -EBADMSG, "%s: %s", dec->cur.path, lookalike);
	else if (dec->ret)
		error__append(dec->err, "; is it a gcov or LLVM sample profile?");
	else
		decoder__refuse(dec, "is not a gcov or LLVM sample profile");
}

int profile__parse(struct profile *profile, const char *path, const void *data, size_t size,
		   enum profile_format *format, struct error *err)
{
	struct decoder dec = { .cur = cursor__over(path, data, size),
			       .profile = profile,
			       .err = err };
	/* Text may start with a name such as gcdabs, whose first bytes are a magic number. */
	bool is_text = size && memchr(data, ':', size) && !memchr(data, '\0', size);

	if (!size)
		decoder__refuse(&dec, "is empty; copy or make it again");
	else if (!is_text && gcov__matches(&dec.cur))
		gcov__decode(&dec);
	else if (!is_text && llvm_binary__matches(&dec.cur))
		llvm_binary__decode(&dec);
	else if (!is_text && pprof__matches(data, size))
		decoder__refuse(
			&dec,
			"seems to be a pprof file, which is for Go and adds up only with its own kind, by merge --format pprof");
	else
		decode_text(&dec);
	decoder__nest_contexts(&dec);
	vec__exit(&dec.names);
	vec__exit(&dec.contexts);
	hashmap__exit(&dec.frames);
	if (dec.ret)
		profile__exit(profile);
	*format = dec.format;
	return dec.ret;
}

int profile__load(const char *path, char **data, size_t *size, struct error *err)
{
	int ret = file__read(strcmp(path, "-") ? path : "/dev/stdin", PROFILE_MAX_SIZE, data, size,
			     err);

	if (ret == -EISDIR)
		error__append(err, "; name a profile in it, not the folder");
	return ret;
}

static int read_file(struct profile *profile, const char *path, enum profile_format *format,
		     bool takes_pprof, struct error *err)
{
	struct pprof pprof = {};
	size_t size;
	char *data;
	int ret = profile__load(path, &data, &size, err);

	if (ret)
		return ret;
	ret = profile__parse(profile, path, data, size, format, err);
	if (ret && takes_pprof && pprof__matches(data, size)) {
		*format = PROFILE_PPROF;
		ret = pprof__parse(&pprof, path, data, size, err);
		if (!ret)
			pprof__to_profile(&pprof, profile);
		pprof__exit(&pprof);
	}
	free(data);
	return ret;
}

int profile__read(struct profile *profile, const char *path, enum profile_format *format,
		  struct error *err)
{
	return read_file(profile, path, format, false, err);
}

static bool has_line_counts(const struct profile *profile)
{
	vec__for_each(&profile->funcs, func)
		if (profile_func__sum(*func))
			return true;
	return false;
}

/* What @func's total, entries and calls say of its own lines. */
static u64 implied_count(const struct profile_func *func)
{
	u64 own = func->total, calls = 0;

	vec__for_each(&func->inlined, callee)
		own -= min(own, (*callee)->total);
	vec__for_each(&func->lines, line)
		vec__for_each(&(*line)->targets, target)
			calls = count__add(calls, (*target)->count);
	return own ?: max(func->head, calls);
}

bool profile__has_counts(const struct profile *profile)
{
	profile__for_each_func(profile, func)
		if (profile_func__own(func) || implied_count(func))
			return true;
	return false;
}

static void imply_line_counts(struct profile *profile)
{
	profile__for_each_func(profile, func) {
		/* The first probe is number 1. */
		struct profile_line *line = profile__line(
			profile, func, (struct profile_loc){ .offset = profile->probes });

		line->count = implied_count(func);
	}
}

static int profile__settle_counts(struct profile *profile, const char *path, struct error *err)
{
	int ret = 0;

	if (!profile__has_counts(profile))
		ret = error__set(err, -ENODATA, "%s: holds no counts; record and convert it again",
				 path);
	if (!ret && !has_line_counts(profile))
		imply_line_counts(profile);
	ret = ret ?: profile__unhash_from(profile, profile, err);
	if (ret)
		profile__exit(profile);
	return ret;
}

int profile__read_counted(struct profile *profile, const char *path, enum profile_format *format,
			  struct error *err)
{
	return profile__read(profile, path, format, err) ?:
							   profile__settle_counts(profile, path, err);
}

int profile__read_to_show(struct profile *profile, const char *path, enum profile_format *format,
			  struct error *err)
{
	int ret = read_file(profile, path, format, true, err);

	return ret ?: profile__settle_counts(profile, path, err);
}

static int encode(struct profile *profile, FILE *fp, enum profile_format format, struct error *err)
{
	struct encoder enc = { .profile = profile, .format = format, .fp = fp, .err = err };
	int ret;

	profile__sort(profile);
	encoder__init(&enc);
	ret = formats[format].encode(&enc);
	encoder__exit(&enc);
	return ret;
}

/* The extensible form holds either names or hashes. The others get the names that are known. */
static int settle_hashes(struct profile *profile, enum profile_format format, struct error *err)
{
	int ret;

	if (format == PROFILE_LLVM || format == PROFILE_LLVM_ZLIB)
		return profile__hash(profile, err);
	ret = profile__unhash_from(profile, profile, err);
	if (!ret && format != PROFILE_LLVM_TEXT && profile__has_hashes(profile))
		return error__set(
			err, -EINVAL,
			"the profile has MD5 hashes for names, which only --format llvm can give to a compiler");
	return ret;
}

int profile__print(struct profile *profile, FILE *fp, enum profile_format format, struct error *err)
{
	struct profile_merge how = { .weight = 1, .drop_files = format != PROFILE_GCOV3 };
	struct profile folded = {};
	int ret;

	if (profile->probes && !formats[format].holds_probes)
		return error__set(
			err, -EINVAL,
			"the profile counts pseudo probes, which only --format llvm and llvm-text can hold");
	ret = profile__has_hashes(profile) ? settle_hashes(profile, format, err) : 0;
	if (ret)
		return ret;
	if (profile_format__is_gcov(format))
		how.drop_discriminator = profile->flow_sensitive ? ~FLOW_SENSITIVE_BASE_MASK :
								   ~GCOV_DISCRIMINATOR_MASK;
	if (!profile__needs_folding(profile, &how))
		return encode(profile, fp, format, err);
	ret = profile__merge(&folded, profile, &how, err) ?: encode(&folded, fp, format, err);
	profile__exit(&folded);
	return ret;
}

static enum file_kind read_kind(const char *path)
{
	enum file_kind kind = FILE_OTHER;
	struct profile profile = {};
	enum profile_format format;
	struct pprof pprof = {};
	struct error ignored;
	size_t size;
	char *data;

	if (profile__load(path, &data, &size, &ignored))
		return FILE_OTHER;
	if (!profile__parse(&profile, path, data, size, &format, &ignored))
		kind = FILE_PROFILE;
	else if (!pprof__parse(&pprof, path, data, size, &ignored))
		kind = FILE_PPROF;
	profile__exit(&profile);
	pprof__exit(&pprof);
	free(data);
	return kind;
}

enum file_kind file__kind(const char *path, bool thorough)
{
	int fd = strcmp(path, "-") ? file__open_regular(path, NULL) : -1;
	char start[1024];
	const char *what;
	ssize_t size;

	if (fd < 0)
		return FILE_OTHER;
	size = read(fd, start, sizeof(start));
	close(fd);
	what = size > 0 ? find_lookalike(start, size) : NULL;
	if (what == is_recording || what == is_program)
		return what == is_program ? FILE_PROGRAM : FILE_RECORDING;
	if (what == is_bolt)
		return FILE_FOR_BOLT;
	return thorough ? read_kind(path) : FILE_OTHER;
}

int file__check_output(const char *path, enum file_kind kind, struct error *err)
{
	static const char *const names[] = {
		[FILE_PROGRAM] = "program",
		[FILE_RECORDING] = "recording",
		[FILE_PROFILE] = "profile",
		[FILE_PPROF] = "profile",
	};
	enum file_kind old = file__kind(path, kind != FILE_PROFILE);

	if (old == FILE_OTHER || old == FILE_FOR_BOLT || old == kind)
		return 0;
	return error__set(err, -EEXIST, "will not replace %s, which is a %s; name another file",
			  path, names[old]);
}

int profile__write(struct profile *profile, const char *path, enum profile_format format,
		   struct error *err)
{
	struct output out;
	int ret = file__check_output(path, FILE_PROFILE, err) ?: output__open(&out, path, err);

	if (ret)
		return ret;
	ret = profile__print(profile, out.fp, format, err);
	if (ret) {
		output__abort(&out);
		return ret;
	}
	return output__commit(&out, err);
}
