// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/toolchain/response-file.h"
#include "util/toolchain/producer.h"

#define SUFFIX ".flags"

/* Links are not resolved in the last part, which may be pointed at another profile later. */
static char *absolute_path(const char *path, const char *suffix)
{
	const char *name = basename(path);
	char *folder = xstrndup(path, name - path);
	char *real = realpath(*folder ? folder : ".", NULL);
	char *whole = real ? xasprintf("%s/%s%s", real[1] ? real : "", name, suffix) : NULL;

	free(folder);
	free(real);
	return whole;
}

/* A compile would warn of options for the linker. */
static void add_link_flags(struct texts *words, const struct texts *flags)
{
	struct texts link = {};

	flags__add_for_link(&link, flags);
	if (link.nr) {
		texts__add(words, "--start-no-unused-arguments");
		words__append(words, &link);
		texts__add(words, "--end-no-unused-arguments");
	}
	texts__exit(&link);
}

static int write_words(const char *path, const struct texts *words, struct error *err)
{
	bool unquoted = flag__profile_reader(words->v[0]) == COMPILER_RUSTC;
	struct output out;
	int ret;

	if (unquoted && strpbrk(words->v[0], "\r\n"))
		return error__set(err, -EINVAL,
				  "rustc's response files cannot name a path with a line break");
	ret = output__open(&out, path, err);
	if (ret)
		return ret;
	vec__for_each(words, word) {
		if (unquoted)
			fputs(*word, out.fp);
		else
			word__print(out.fp, *word);
		fputc('\n', out.fp);
	}
	return output__commit(&out, err);
}

int response_file__write(const char *profile, const struct texts *flags, bool lto, char **path,
			 struct error *err)
{
	const char *first = flags->nr ? flags->v[0] : "";
	enum compiler reader = flag__profile_reader(first);
	struct texts words = {};
	struct stat st;
	char *named;
	int ret;

	*path = NULL;
	/* /dev/stdout may lead to a regular file. */
	if (word__matches(profile, WORDS("-", "/dev/std*", "/dev/fd/*", "/proc/*")) ||
	    stat(profile, &st) || !S_ISREG(st.st_mode) || !reader || reader == COMPILER_GO)
		return 0;
	named = absolute_path(profile, "");
	*path = absolute_path(profile, SUFFIX);
	if (named && *path) {
		texts__add(&words, "%.*s=%s", (int)strcspn(first, "="), first, named);
		for (size_t i = 1; i < flags->nr; i++)
			texts__add(&words, "%s", flags->v[i]);
		if (lto)
			add_link_flags(&words, flags);
		ret = write_words(*path, &words, err);
	} else {
		ret = error__errno(err, "%s: %m", profile);
	}
	if (ret) {
		free(*path);
		*path = NULL;
	}
	texts__exit(&words);
	free(named);
	return ret;
}

/* Fill the empty @flags from the response file of @profile, if it has one like ours. */
static void read_flags(struct texts *flags, const char *profile)
{
	char *text = NULL, *path = absolute_path(profile, SUFFIX);
	struct stat st;
	size_t size;

	if (path && !stat(path, &st) && S_ISREG(st.st_mode) &&
	    !file__read(path, RESPONSE_FILE_MAX_BYTES, &text, &size, NULL)) {
		if (flag__profile_reader(text) == COMPILER_RUSTC)
			words__split_lines(flags, text);
		else if (flag__profile_reader(text))
			words__split(flags, text);
	}
	free(text);
	free(path);
}

static void add_usual_flags(struct texts *flags, const struct profile_sum *sum)
{
	struct producer build = {};
	unsigned int gcc = sum->gcc;

	if (profile_format__is_gcov(sum->format) && !gcc)
		gcc = compiler_release__for_gcov(sum->format)->last;
	if (sum->profile.probes)
		build.traits |= TRAIT_PROBES;
	if (sum->profile.flow_sensitive)
		build.traits |= TRAIT_FLOW_SENSITIVE;
	if (sum->nr_discriminated)
		build.traits |= TRAIT_DISCRIMINATORS;
	producer__add_flags(&build, sum->format, gcc, "", flags);
}

/* Whether the flags of the inputs hold for the sum. */
static bool profile_sum__keeps_flags(const struct profile_sum *sum)
{
	enum profile_format read = profile_format__common(sum->formats_read);

	if (!read || profile_format__is_gcov(read) || profile_format__is_gcov(sum->format))
		return read == sum->format;
	/* Those of a flow-sensitive profile depend on whether it is text. */
	return !sum->profile.flow_sensitive || sum->formats_read == 1U << sum->format;
}

int response_file__write_sum(const char *profile, const struct profile_sum *sum,
			     const struct texts *inputs, char **path, struct error *err)
{
	struct texts flags = {};
	int ret;

	vec__for_each(inputs, input)
		if (!flags.nr && profile_sum__keeps_flags(sum))
			read_flags(&flags, *input);
	if (!flags.nr)
		add_usual_flags(&flags, sum);
	ret = response_file__write(profile, &flags, false, path, err);
	texts__exit(&flags);
	return ret;
}
