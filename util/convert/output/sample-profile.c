// SPDX-License-Identifier: GPL-2.0
#include "util/convert/output/sample-profile.h"

int sample_profile__choose(struct output_job *job, struct error *err)
{
	int ret = annotate__choose(&job->target, job->binary, job->counts, err);

	if (ret)
		return ret;
	annotate__warn_of_mismatch(&job->target, job->binary->path, job->messages);
	job->name = profile_format__name(job->target.format);
	job->description = profile_format__describe(job->target.format);
	job->suffix = annotate__suffix(&job->target);
	return 0;
}

int sample_profile__write(struct output_job *job, const char *path, struct error *err)
{
	const struct annotate_target *target = &job->target;
	struct annotate_stats stats = {};
	struct profile profile = {};
	int ret = annotate__profile(&profile, job->binary, job->counts, target, &stats, err);

	if (!ret && job->edit)
		ret = job->edit(&profile, job->edit_ctx, err);
	if (!ret) {
		annotate__describe_use(&job->target, &stats, path, job->flags, job->advice);
		job->functions = profile.funcs.nr;
		if (stats.no_debuginfo)
			job->undescribed = 100.0 * stats.no_debuginfo /
					   (stats.no_debuginfo + stats.placed);
		profile__fit(&profile, target->format);
		ret = profile__write(&profile, path, target->format, err);
	}
	profile__exit(&profile);
	return ret;
}
