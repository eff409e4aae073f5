// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <stdio.h>
#include <linux/kernel.h>
#include <perf/event.h>
#include "util/perfdata/format.h"
#include "util/perfdata/header.h"

#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16

static struct cursor window_of(const struct datafile *rec, const struct input *in, u64 size)
{
	struct cursor cur = cursor__over(in->path, input__data(in),
					 min_t(u64, size, input__left(in)));

	cur.swap = rec->swap;
	return cur;
}

/* A cursor over as much of a section as the file has. It lasts until @in moves. */
static int read_section(const struct datafile *rec, struct input *in, u64 offset, u64 size,
			struct cursor *cur, struct error *err)
{
	int ret = input__seek(in, offset, err) ?: input__fill(in, size, err);

	*cur = window_of(rec, in, size);
	return ret;
}

/* Bit fields are laid out from the other end in the other byte order. */
static void swap_attr_flags(struct perf_event_attr *attr)
{
	u8 *flags = (u8 *)&attr->read_format + sizeof(attr->read_format);
	u8 precise;

	for (int i = 0; i < 8; i++) {
		u8 byte = flags[i];

		flags[i] = 0;
		for (int bit = 0; bit < 8; bit++)
			flags[i] |= (byte >> bit & 1) << (7 - bit);
	}
	precise = attr->precise_ip;
	attr->precise_ip = (precise >> 1 | precise << 1) & 3;
}

/* Only the members that reading needs. */
static void swap_attr(struct perf_event_attr *attr)
{
	attr->type = bswap_32(attr->type);
	attr->size = bswap_32(attr->size);
	attr->config = bswap_64(attr->config);
	attr->sample_period = bswap_64(attr->sample_period);
	attr->sample_type = bswap_64(attr->sample_type);
	attr->read_format = bswap_64(attr->read_format);
	attr->wakeup_events = bswap_32(attr->wakeup_events);
	attr->branch_sample_type = bswap_64(attr->branch_sample_type);
	swap_attr_flags(attr);
}

static int add_event(struct datafile *rec, struct cursor *cur, u64 size, struct error *err)
{
	struct recorded_event *event;
	const void *bytes;
	char name[64];
	int ret;

	if (size < PERF_ATTR_SIZE_VER0)
		return error__set(err, -EBADMSG, "an event is too short");
	if (rec->events.nr == DATAFILE_MAX_EVENTS)
		return error__set(err, -E2BIG, "%s: over the limit of %d events; record fewer",
				  rec->path, DATAFILE_MAX_EVENTS);
	ret = cursor__take(cur, 1, size, &bytes, err);
	if (ret)
		return ret;
	event = vec__add(&rec->events);
	memcpy(&event->attr, bytes, min_t(u64, size, sizeof(event->attr)));
	if (rec->swap)
		swap_attr(&event->attr);

	snprintf(name, sizeof(name), "type=%u,config=%#llx", event->attr.type, event->attr.config);
	event->name = strtab__intern(&rec->strings, name);
	return 0;
}

static void add_ids(struct datafile *rec, size_t event, struct cursor *cur)
{
	u64 id;

	while (!cursor__u64(cur, &id, NULL)) {
		hashmap__get(&rec->event_of_id, id, 0)->val = event;
	}
}

static int read_events(struct datafile *rec, struct input *in, u64 offset, u64 size, u64 entry_size,
		       struct error *err)
{
	u64 id_bytes = 0;
	int ret = 0;

	if (entry_size < SECTION_SIZE || size < entry_size)
		return -EBADMSG;
	for (u64 i = 0; !ret && i < size / entry_size; i++) {
		u64 ids_offset, ids_size;
		struct cursor cur;

		ret = read_section(rec, in, offset + i * entry_size, entry_size, &cur, err);
		if (!ret)
			ret = add_event(rec, &cur, entry_size - SECTION_SIZE, err);
		if (!ret)
			ret = cursor__u64(&cur, &ids_offset, err) ?:
								    cursor__u64(&cur, &ids_size, err);
		if (ret || !ids_size)
			continue;
		id_bytes += ids_size;
		if (id_bytes > INPUT_MAX_WINDOW)
			return -EBADMSG;
		ret = read_section(rec, in, ids_offset, ids_size, &cur, err);
		if (!ret)
			add_ids(rec, i, &cur);
	}
	return ret;
}

static bool has_feature(const struct header *header, unsigned int feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

static void read_feature_bits(struct header *header, struct cursor *cur)
{
	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		cursor__u64(cur, &header->features[i], NULL);
	/* The bits are an array of longs, which a 32-bit big-endian host orders otherwise. */
	if (cur->swap && !(u32)header->features[0])
		for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
			header->features[i] = header->features[i] >> 32 | header->features[i] << 32;
}

bool header__has_magic(const u8 *data, size_t size)
{
	return size >= 8 && (!memcmp(data, "PERFILE2", 8) || !memcmp(data, "2ELIFREP", 8));
}

static int not_a_recording(const struct input *in, struct error *err)
{
	static const struct {
		const char *magic, *advice;
	} others[] = {
		{ "\177ELF", "it is a program, which goes with --binary" },
		{ "adcg", "it is a profile already; see it with 'perf autofdo report'" },
		{ "PERFFILE", "its format is from before Linux 3.4; record with a newer perf" },
		{ "\x28\xb5\x2f\xfd", "it is compressed: 'zstd -dc' it into '-i -'" },
		{ "\xfd"
		  "7zXZ",
		  "it is compressed: 'xz -dc' it into '-i -'" },
		{ "BZh", "it is compressed: 'bzip2 -dc' it into '-i -'" },
	};
	const char *advice = input__left(in) ? "make one with 'perf autofdo record'" :
					       "it is empty; record again";

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		size_t size = strlen(others[i].magic);

		if (input__left(in) >= size && !memcmp(input__data(in), others[i].magic, size))
			advice = others[i].advice;
	}
	return error__set(err, -EBADMSG, "%s is not a perf.data recording: %s", in->path, advice);
}

static int read_file_header(struct header *header, struct datafile *rec, struct input *in,
			    struct error *err)
{
	struct cursor cur = window_of(rec, in, input__left(in));
	u64 size, attr_size, attrs_offset, attrs_size;
	int ret = cursor__skip(&cur, sizeof(u64), err) ?: cursor__u64(&cur, &size, err);

	if (ret)
		return ret;
	header->pipe = size == PIPE_HEADER_SIZE;
	if (header->pipe) {
		header->data_offset = size;
		return 0;
	}
	if (cursor__u64(&cur, &attr_size, err) || cursor__u64(&cur, &attrs_offset, err) ||
	    cursor__u64(&cur, &attrs_size, err) || cursor__u64(&cur, &header->data_offset, err) ||
	    cursor__u64(&cur, &header->data_size, err) || cursor__skip(&cur, SECTION_SIZE, err))
		ret = -EBADMSG;
	if (ret)
		return ret;
	if (header->data_offset + header->data_size < header->data_size)
		return -EBADMSG;
	read_feature_bits(header, &cur);
	rec->threaded = has_feature(header, FEATURE_DIR_FORMAT);

	/* Events and their ids lie in any order before the records, and a pipe cannot go back. */
	return input__fill(in, min_t(u64, header->data_offset, INPUT_MAX_WINDOW), err) ?:
		       read_events(rec, in, attrs_offset, attrs_size, attr_size, err);
}

int header__read(struct header *header, struct datafile *rec, struct input *in, struct error *err)
{
	int ret = input__fill(in, 128, err);
	u64 magic;

	if (ret)
		return ret;
	if (!header__has_magic(input__data(in), input__left(in)))
		return not_a_recording(in, err);
	memcpy(&magic, input__data(in), sizeof(magic));
	rec->swap = magic != PERF_DATA_MAGIC;

	ret = read_file_header(header, rec, in, err);
	if (ret == -EBADMSG)
		return error__set(err, ret,
				  "%s: the header is cut short or damaged; copy or record it again",
				  in->path);
	return ret ?: input__seek(in, header->data_offset, err);
}

/* The text in the next @size bytes, up to any NUL. */
static int take_text(struct datafile *rec, struct cursor *cur, size_t size, const char **out,
		     struct error *err)
{
	const void *text;
	int ret = cursor__take(cur, size, 1, &text, err);

	if (ret)
		return ret;
	*out = strtab__intern_len(&rec->strings, text, strnlen(text, size));
	return 0;
}

static int take_string(struct datafile *rec, struct cursor *cur, const char **out,
		       struct error *err)
{
	u32 size;

	return cursor__u32(cur, &size, err) ?: take_text(rec, cur, size, out, err);
}

static int take_build_id(struct datafile *rec, struct cursor *cur, struct error *err)
{
	const size_t fixed = offsetof(struct perf_record_header_build_id, filename);
	struct recorded_id entry = {};
	u16 misc, size;
	const u8 *id;
	int ret;

	if (cursor__skip(cur, sizeof(u32), err) || cursor__u16(cur, &misc, err) ||
	    cursor__u16(cur, &size, err) || cursor__skip(cur, sizeof(u32), err) ||
	    cursor__take(cur, 24, 1, (const void **)&id, err))
		return -EBADMSG;
	ret = take_text(rec, cur, size - fixed, &entry.path, err);
	if (ret)
		return ret;
	entry.id = recorded_id(id, misc & PERF_RECORD_MISC_BUILD_ID_SIZE ? id[RECORDED_ID_SIZE] :
									   RECORDED_ID_SIZE);
	vec__push(&rec->build_ids, entry);
	return 0;
}

static int take_event_names(struct datafile *rec, struct cursor *cur, struct error *err)
{
	u32 nr, attr_size;
	int ret = cursor__u32(cur, &nr, err) ?: cursor__u32(cur, &attr_size, err);

	for (u32 i = 0; !ret && i < nr && i < rec->events.nr; i++) {
		const char *name;
		const void *ids;
		u32 nr_ids;

		ret = cursor__skip(cur, attr_size, err) ?: cursor__u32(cur, &nr_ids, err);
		if (!ret)
			ret = take_string(rec, cur, &name, err);
		if (!ret)
			ret = cursor__take(cur, nr_ids, sizeof(u64), &ids, err);
		if (!ret)
			rec->events.v[i].name = name;
	}
	return ret;
}

static bool is_wanted(u64 feature)
{
	return feature == FEATURE_BUILD_ID || feature == FEATURE_OSRELEASE ||
	       feature == FEATURE_ARCH || feature == FEATURE_CPUDESC ||
	       feature == FEATURE_EVENT_DESC;
}

static int take_feature(struct datafile *rec, u64 feature, struct cursor *cur, struct error *err)
{
	int ret = 0;

	switch (feature) {
	case FEATURE_BUILD_ID:
		while (!ret && cursor__left(cur))
			ret = take_build_id(rec, cur, err);
		return ret;
	case FEATURE_OSRELEASE:
		return take_string(rec, cur, &rec->kernel, err);
	case FEATURE_ARCH:
		return take_string(rec, cur, &rec->arch, err);
	case FEATURE_CPUDESC:
		return take_string(rec, cur, &rec->cpu, err);
	case FEATURE_EVENT_DESC:
		return take_event_names(rec, cur, err);
	default:
		return 0;
	}
}

int header__read_features(const struct header *header, struct datafile *rec, struct input *in,
			  struct error *err)
{
	struct {
		u64 offset, size;
	} sections[FEATURE_EVENT_DESC + 1] = {};
	struct cursor cur;
	int ret;

	ret = read_section(rec, in, header->data_offset + header->data_size, sizeof(sections), &cur,
			   err);
	for (size_t i = 0; !ret && i < ARRAY_SIZE(sections); i++)
		if (has_feature(header, i))
			ret = cursor__u64(&cur, &sections[i].offset, err) ?:
				      cursor__u64(&cur, &sections[i].size, err);
	for (size_t i = 0; !ret && i < ARRAY_SIZE(sections); i++) {
		if (!sections[i].size || !is_wanted(i))
			continue;
		ret = read_section(rec, in, sections[i].offset, sections[i].size, &cur, err) ?:
			      take_feature(rec, i, &cur, err);
		if (!ret && cur.size < sections[i].size)
			ret = -EBADMSG;
	}
	if (ret != -EBADMSG && ret != -EFBIG)
		return ret;
	rec->unfinished = true;
	rec->whole_size = header->data_offset + header->data_size;
	return 0;
}

static int take_attr_record(struct datafile *rec, struct cursor *cur, struct error *err)
{
	struct cursor peek = *cur;
	u32 size;
	int ret = cursor__skip(&peek, sizeof(u32), err) ?: cursor__u32(&peek, &size, err);

	if (!ret)
		ret = add_event(rec, cur, size ?: PERF_ATTR_SIZE_VER0, err);
	if (!ret)
		add_ids(rec, rec->events.nr - 1, cur);
	return ret;
}

static int take_event_update(struct datafile *rec, struct cursor *cur, struct error *err)
{
	const struct hashmap_entry *entry;
	const char *name;
	u64 what, id;
	int ret = cursor__u64(cur, &what, err) ?: cursor__u64(cur, &id, err);

	if (ret || what != PERF_EVENT_UPDATE__NAME)
		return ret;
	entry = hashmap__find(&rec->event_of_id, id, 0);
	ret = take_text(rec, cur, cursor__left(cur), &name, err);
	if (!ret && entry)
		rec->events.v[entry->val].name = name;
	return ret;
}

int header__take_record(struct datafile *rec, u32 type, struct cursor *record, struct error *err)
{
	u64 feature;

	if (type == PERF_RECORD_HEADER_BUILD_ID)
		return take_build_id(rec, record, err);
	record->pos = sizeof(struct perf_event_header);
	switch (type) {
	case PERF_RECORD_HEADER_ATTR:
		return take_attr_record(rec, record, err);
	case PERF_RECORD_EVENT_UPDATE:
		return take_event_update(rec, record, err);
	case PERF_RECORD_HEADER_FEATURE:
		return cursor__u64(record, &feature, err) ?:
							    take_feature(rec, feature, record, err);
	default:
		return 0;
	}
}
