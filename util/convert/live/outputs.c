// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>
#include "util/base/output.h"
#include "util/convert/live/outputs.h"

/* Return 0 or -errno. This opens nothing, as the reader of a pipe would take that for the end. */
static int check_writable(const char *path)
{
	struct stat st;

	if (stat(path, &st) ? errno == ENOENT : S_ISREG(st.st_mode))
		return access(dirname(strdupa(path)), W_OK | X_OK) ? error__last() : 0;
	if (access(path, W_OK))
		return error__last();
	return S_ISDIR(st.st_mode) ? -EISDIR : 0;
}

int outputs__check_recording(const char *path, const char *reader, bool converts, struct error *err)
{
	struct stat st;

	if (stat(path, &st) || !S_ISCHR(st.st_mode))
		return file__check_output(path, FILE_RECORDING, err);
	if (reader)
		return error__set(err, -EINVAL, "%s needs a file, not %s; name one with -o", reader,
				  path);
	if (converts)
		return error__set(
			err, -EINVAL,
			"no profile can be made from %s; name a file with -o, or give --no-profile",
			path);
	return 0;
}

int outputs__check_profile(const char *path, const struct convert_options *opts, struct error *err)
{
	int ret = 0;

	if (opts->output && strcmp(opts->output, "-"))
		ret = check_writable(opts->output);
	else if (!opts->output && strchr(path, '/'))
		ret = access(".", W_OK) ? error__last() : 0;
	if (ret)
		return output__failed(opts->output ?: "a profile here (see --profile)", ret, err);
	return opts->output ? file__check_output(opts->output, FILE_PROFILE, err) : 0;
}
