// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "builtin/builtin.h"
#include "util/profile/format.h"
#include "util/profile/hashes.h"
#include "util/profile/merge.h"
#include "util/report/diff-view.h"

static int read_both(struct profile profiles[2], const char **paths, bool by_line,
		     struct error *err)
{
	struct profile_merge how = { .weight = 1 };
	enum profile_format format;
	int ret;

	for (int i = 0; i < 2; i++) {
		ret = profile__read_to_show(&profiles[i], paths[i], &format, err);
		ret = ret ?: profile__drop_stand_ins(&profiles[i], err);
		if (ret)
			return ret;
		how.drop_files |= !profile__has_files(&profiles[i]);
	}
	if (profiles[0].probes != profiles[1].probes)
		return error__set(
			err, -EINVAL,
			"%s counts pseudo probes and %s lines; the two cannot be compared",
			paths[profiles[1].probes], paths[profiles[0].probes]);
	how.drop_discriminator = by_line ? UINT32_MAX : 0;
	ret = profile__match_names(&profiles[0], &profiles[1], err);
	for (int i = 0; !ret && i < 2; i++)
		if (profile__needs_folding(&profiles[i], &how))
			ret = profile__fold(&profiles[i], &how, err);
	return ret;
}

int cmd_diff(int argc, const char **argv)
{
	static const char *const usage[] = { "perf autofdo diff [<options>] A B", NULL };
	bool json = false, by_line = false;
	unsigned int top = 20, lines = 3;
	const struct option options[] = {
		OPT_UINTEGER('n', "top", &top, "list this many functions (default 20; 0 for all)"),
		OPT_UINTEGER('l', "lines", &lines,
			     "list this many lines of each (default 3; 0 for all)"),
		OPT_BOOLEAN(0, "by-line", &by_line, "add up the discriminators of each line"),
		OPT_BOOLEAN(0, "json", &json, "print one JSON object"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	struct profile profiles[2] = {};
	struct overlap overlap = {};
	struct error err;
	int ret;

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc != 2)
		usage_with_options_msg(usage, options, "name two profiles");
	ret = read_both(profiles, argv, by_line, &err);
	if (!ret) {
		overlap__init(&overlap, &profiles[0], &profiles[1]);
		if (json)
			diff__print_json(&overlap, top, lines, stdout);
		else
			diff__print_text(&overlap, top, lines, stdout);
	}
	overlap__exit(&overlap);
	profile__exit(&profiles[0]);
	profile__exit(&profiles[1]);
	return ret ? builtin__fail(&err) : 0;
}
