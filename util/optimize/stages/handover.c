// SPDX-License-Identifier: GPL-2.0
/*
 * The index is a series of items, each a struct item and a string. The items of a contribution follow
 * its ITEM_CONTRIBUTION, and the last item is an ITEM_END.
 */
#include <linux/kernel.h>
#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/optimize/stages/handover.h"

#define MAX_INDEX_BYTES (1 << 30)

enum item_type {
	ITEM_MESSAGE, /* whether it is a warning; its text */
	ITEM_CONTRIBUTION, /* the compiler, the traits and ->is_minor; the label */
	ITEM_BINARY, /* the date, the samples and the bits of ->sufficiency; the binary's name */
	ITEM_FUNCTION, /* a function with probes: its checksum; its name */
	ITEM_PROBE, /* the id of its function, its own id and its line */
	ITEM_END, /* the error's number, or 0; its text */
};

struct item {
	u64 type, values[3];
};

struct path handover__profile(const char *folder, size_t index)
{
	return path__format("%s/%zu", folder, index);
}

static struct path lines_path(const char *folder, size_t index)
{
	return path__format("%s/%zu" LINES_SUFFIX, folder, index);
}

static struct path index_path(const char *folder)
{
	return path__format("%s/index", folder);
}

static void put(FILE *fp, struct item item, const char *text)
{
	fwrite(&item, sizeof(item), 1, fp);
	fwrite(text, strlen(text) + 1, 1, fp);
}

static void put_contribution(FILE *fp, const struct contribution *each)
{
	u64 sufficiency;

	memcpy(&sufficiency, &each->sufficiency, sizeof(sufficiency));
	put(fp,
	    (struct item){ ITEM_CONTRIBUTION, { each->compiler, each->traits, each->is_minor } },
	    each->label);
	put(fp, (struct item){ ITEM_BINARY, { each->date, each->samples, sufficiency } },
	    each->binary);
	/* In this order, they get the same ids again. */
	vec__for_each(&each->probes.functions.names, name)
		put(fp,
		    (struct item){ ITEM_FUNCTION,
				   { probe_places__checksum(&each->probes, (*name)->text) } },
		    (*name)->text);
	hashmap__for_each(&each->probes.lines, probe)
		put(fp, (struct item){ ITEM_PROBE, { probe->a, probe->b, probe->val } }, "");
}

int handover__write(const char *folder, struct production *production,
		    const struct messages *messages, const struct error *failure, struct error *err)
{
	size_t nr = failure->code ? 0 : production->list.nr;
	struct path path = index_path(folder);
	struct output out;
	int ret = 0;

	for (size_t i = 0; !ret && i < nr; i++)
		ret = anchored_profile__write_lines(&production->list.v[i]->anchored,
						    lines_path(folder, i).str, err);
	if (!ret)
		ret = output__open(&out, path.str, err);
	if (ret)
		return ret;
	vec__for_each(&messages->list, message)
		put(out.fp, (struct item){ ITEM_MESSAGE, { message->is_warning } }, message->text);
	for (size_t i = 0; i < nr; i++)
		put_contribution(out.fp, production->list.v[i]);
	put(out.fp, (struct item){ ITEM_END, { -failure->code } }, failure->msg);
	return output__commit(&out, err);
}

static int take(struct cursor *cur, struct item *item, const char **text, struct error *err)
{
	const void *bytes;
	int ret = cursor__take(cur, 1, sizeof(*item), &bytes, err);

	if (ret)
		return ret;
	memcpy(item, bytes, sizeof(*item));
	return cursor__string(cur, text, err);
}

/* Fill in @added from its first @item and @label, and from the item that follows at @cur. */
static int take_contribution(struct contribution *added, struct cursor *cur, struct item item,
			     const char *label, struct error *err)
{
	const char *binary;
	int ret;

	if (item.values[0] > COMPILER_GO)
		return cursor__fail(cur, err, "an unknown compiler");
	added->label = xstrdup(label);
	added->compiler = item.values[0];
	added->traits = item.values[1];
	added->is_minor = item.values[2];
	ret = take(cur, &item, &binary, err);
	if (ret)
		return ret;
	added->binary = xstrdup(binary);
	added->date = item.values[0];
	added->samples = item.values[1];
	memcpy(&added->sufficiency, &item.values[2], sizeof(added->sufficiency));
	return 0;
}

static int take_items(struct cursor *cur, const char *folder, struct production *production,
		      struct messages *messages, struct error *err)
{
	struct contribution *last = NULL;
	const char *text;
	struct item item;
	size_t nr = 0;
	int ret;

	while (!(ret = take(cur, &item, &text, err)) && item.type != ITEM_END) {
		if (item.type == ITEM_MESSAGE) {
			messages__add(messages, item.values[0], "%s", text);
		} else if (item.type == ITEM_CONTRIBUTION) {
			struct path path = handover__profile(folder, nr);

			last = production__add(production, ORIGIN_RECORDINGS, path.str);
			ret = take_contribution(last, cur, item, text, err);
			if (!ret)
				ret = anchored_profile__read(&last->anchored, path.str, err);
			if (!ret)
				ret = function_texts__read(&last->anchored.texts,
							   lines_path(folder, nr++).str, err);
		} else if (item.type == ITEM_FUNCTION && last) {
			probe_places__add_function(&last->probes, text, item.values[0]);
		} else if (item.type == ITEM_PROBE && last) {
			probe_places__add(&last->probes, item.values[0], item.values[1],
					  item.values[2]);
		} else {
			ret = cursor__fail(cur, err, "an item is out of place");
		}
		if (ret)
			return ret;
	}
	if (ret)
		return ret;
	if (item.values[0])
		return error__set(err, -(int)min(item.values[0], (u64)INT_MAX), "%s", text);
	return last ? 0 : cursor__fail(cur, err, "no profile");
}

int handover__read(const char *folder, struct production *production, struct messages *messages,
		   struct error *err)
{
	struct path path = index_path(folder);
	struct cursor cur;
	size_t size;
	char *data;
	int ret = file__read(path.str, MAX_INDEX_BYTES, &data, &size, err);

	if (ret)
		return ret;
	cur = cursor__over(path.str, data, size);
	ret = take_items(&cur, folder, production, messages, err);
	free(data);
	return ret;
}
