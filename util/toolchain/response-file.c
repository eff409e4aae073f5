// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/toolchain/response-file.h"
#include "util/convert/annotate/annotate.h"

#define SUFFIX ".flags"

static bool is_for_rustc(const char *first_flag)
{
	return word__matches(first_flag, WORDS("-[CZ]profile-sample-use=*"));
}

static bool is_for_c(const char *first_flag)
{
	return word__matches(first_flag, WORDS("-fauto-profile=*", "-fprofile-sample-use=*"));
}

/* Links are not resolved in the last part, which may be pointed at another profile later. */
static char *absolute_path(const char *path, const char *suffix)
{
	const char *name = basename(path);
	char *folder = strndup(path, name - path), *whole = NULL;
	char *real = folder ? realpath(*folder ? folder : ".", NULL) : NULL;

	if (real && asprintf(&whole, "%s/%s%s", real[1] ? real : "", name, suffix) < 0)
		whole = NULL;
	free(folder);
	free(real);
	return whole;
}

/* A compile would warn of options for the linker. */
static int add_link_flags(struct texts *words, const struct texts *flags)
{
	struct texts link = {};
	int ret = annotate__link_flags(&link, flags);

	if (!ret && link.nr)
		ret = texts__add(words, "--start-no-unused-arguments") ?:
			      words__append(words, &link)	       ?:
			      texts__add(words, "--end-no-unused-arguments");
	texts__exit(&link);
	return ret;
}

static int write_words(const char *path, const struct texts *words, struct error *err)
{
	bool unquoted = is_for_rustc(words->v[0]);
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
	struct texts words = {};
	struct stat st;
	char *named;
	int ret;

	*path = NULL;
	/* /dev/stdout may lead to a regular file. */
	if (word__matches(profile, WORDS("-", "/dev/std*", "/dev/fd/*", "/proc/*")) ||
	    stat(profile, &st) || !S_ISREG(st.st_mode) || !(is_for_c(first) || is_for_rustc(first)))
		return 0;
	named = absolute_path(profile, "");
	*path = absolute_path(profile, SUFFIX);
	if (!named || !*path)
		ret = error__errno(err, "%s: %m", profile);
	else if (texts__add(&words, "%.*s=%s", (int)strcspn(first, "="), first, named) ||
		 words__append(&words, &(struct texts){ flags->v + 1, flags->nr - 1, 0 }) ||
		 (lto && add_link_flags(&words, flags)))
		ret = error__nomem(err);
	else
		ret = write_words(*path, &words, err);
	if (ret) {
		free(*path);
		*path = NULL;
	}
	texts__exit(&words);
	free(named);
	return ret;
}

/* Fill the empty @flags from the response file of @profile, if it has one like ours. */
static int read_flags(struct texts *flags, const char *profile)
{
	char *text = NULL, *path = absolute_path(profile, SUFFIX);
	struct stat st;
	size_t size;
	int ret = 0;

	if (path && !stat(path, &st) && S_ISREG(st.st_mode) &&
	    !file__read(path, RESPONSE_FILE_MAX_BYTES, &text, &size, NULL)) {
		if (is_for_rustc(text))
			ret = words__split_lines(flags, text);
		else if (is_for_c(text))
			ret = words__split(flags, text);
	}
	free(text);
	free(path);
	return ret;
}

static int usual_flags(struct texts *flags, const struct profile_sum *sum)
{
	struct annotate_target target = { .format = sum->format, .gcc = sum->gcc };

	if (profile_format__is_gcov(sum->format) && !sum->gcc)
		target.gcc = compiler_release__for_gcov(sum->format)->last;
	target.build.probes = sum->profile.probes;
	target.build.flow_sensitive = sum->profile.flow_sensitive;
	target.build.discriminators = sum->nr_discriminated;
	return annotate__flags(flags, &target, &(struct annotate_stats){}, "");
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
	int ret = 0;

	*path = NULL;
	vec__for_each(inputs, input)
		if (!ret && !flags.nr && profile_sum__keeps_flags(sum))
			ret = read_flags(&flags, *input);
	if (!ret && !flags.nr)
		ret = usual_flags(&flags, sum);
	ret = ret ? error__nomem(err) : response_file__write(profile, &flags, false, path, err);
	texts__exit(&flags);
	return ret;
}
