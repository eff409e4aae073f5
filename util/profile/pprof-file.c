// SPDX-License-Identifier: GPL-2.0
/* Reads and writes pprof's files: a protocol buffer, as its profile.proto defines it, in gzip. */
#include <libdeflate.h>
#include <linux/kernel.h>
#include "util/base/bytes.h"
#include "util/base/cursor.h"
#include "util/base/output.h"
#include "util/profile/format.h"
#include "util/profile/pprof.h"

#define GZIP_LEVEL 6

enum field_number {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_START_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,

	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,

	/*
	 * The other messages hold only numbers, in the order of our structs' members. A mapping and
	 * a function have their id before those.
	 */
	ITEM_ID = 1,
	NR_FIELD_NUMBERS = 15,
};

enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_64_BITS = 1,
	WIRE_BYTES = 2,
	WIRE_32_BITS = 5,
};

struct field {
	u64 number;
	enum wire_type type;
	u64 value; /* of a WIRE_NUMBER */
	struct cursor bytes; /* of a WIRE_BYTES, which may be a message */
};

/* The state of reading one file. After the first failure, no more fields are read. */
struct reader {
	struct pprof *pprof;
	struct cursor file;
	VEC(u64) strings; /* for each of the file's strings, ours */
	struct hashmap ids; /* (the item's field number, its id in the file) -> our id */
	int ret;
	struct error *err;
};

static void reader__fail(struct reader *reader, const char *why)
{
	if (!reader->ret)
		reader->ret = error__set(reader->err, -EBADMSG, "%s: %s", reader->file.path, why);
}

static int read_field(struct cursor *message, struct field *field, struct error *err)
{
	u64 tag, size;
	int ret = cursor__uleb(message, &tag, err);

	if (ret)
		return ret;
	*field = (struct field){ .number = tag >> 3, .type = tag & 7 };
	switch (field->type) {
	case WIRE_NUMBER:
		return cursor__uleb(message, &field->value, err);
	case WIRE_64_BITS:
		return cursor__skip(message, sizeof(u64), err);
	case WIRE_32_BITS:
		return cursor__skip(message, sizeof(u32), err);
	case WIRE_BYTES:
		ret = cursor__uleb(message, &size, err) ?:
			      cursor__slice(message, message->pos, size, &field->bytes, err);
		return ret ?: cursor__skip(message, size, err);
	default:
		return cursor__fail(message, err, "a field of no known type; copy the file again");
	}
}

static bool reader__next(struct reader *reader, struct cursor *message, struct field *field)
{
	if (reader->ret || !cursor__left(message))
		return false;
	reader->ret = read_field(message, field, reader->err);
	return !reader->ret;
}

/* Set @numbers, by field number, to the numbers in @message. A field that is left out is 0. */
static void reader__numbers(struct reader *reader, struct cursor message,
			    u64 numbers[NR_FIELD_NUMBERS])
{
	struct field field;

	memset(numbers, 0, NR_FIELD_NUMBERS * sizeof(*numbers));
	while (reader__next(reader, &message, &field))
		if (field.type == WIRE_NUMBER && field.number < NR_FIELD_NUMBERS)
			numbers[field.number] = field.value;
}

/* Call @read for each field of the file that has this @number. The fields may come in any order. */
static void reader__each(struct reader *reader, enum field_number number,
			 void (*read)(struct reader *reader, struct cursor message))
{
	struct cursor file = reader->file;
	struct field field;

	while (reader__next(reader, &file, &field))
		if (field.number == number && field.type == WIRE_BYTES)
			read(reader, field.bytes);
}

static u64 reader__string(struct reader *reader, u64 index)
{
	if (index < reader->strings.nr)
		return reader->strings.v[index];
	reader__fail(reader, "refers to a string that it lacks; copy the file again");
	return 0;
}

static u64 reader__id(struct reader *reader, enum field_number kind, u64 id)
{
	const struct hashmap_entry *entry = hashmap__find(&reader->ids, kind, id);

	if (!entry)
		reader__fail(reader,
			     "refers to a function or location that it lacks; copy the file again");
	return entry ? entry->val : 0;
}

static void read_string(struct reader *reader, struct cursor bytes)
{
	char *text;

	if (cursor__left(&bytes) > PROFILE_MAX_NAME) {
		reader__fail(reader, "has a name of over 1 MiB");
		return;
	}
	text = xstrndup((const char *)bytes.data + bytes.pos, cursor__left(&bytes));
	vec__push(&reader->strings, pprof__string(reader->pprof, text));
	free(text);
}

static void read_column(struct reader *reader, struct cursor message)
{
	struct pprof *pprof = reader->pprof;
	u64 numbers[NR_FIELD_NUMBERS];
	const char *name;

	reader__numbers(reader, message, numbers);
	name = pprof__text(pprof, reader__string(reader, numbers[1]));
	if (pprof->columns.nr == PPROF_MAX_COLUMNS || pprof__find_column(pprof, name))
		reader__fail(reader, "has too many sample types, or two of one name");
	pprof__add_column(pprof, name, pprof__text(pprof, reader__string(reader, numbers[2])));
}

/* A period is kept only if it is a time. */
static void read_period_type(struct reader *reader, struct cursor message)
{
	u64 numbers[NR_FIELD_NUMBERS];

	reader__numbers(reader, message, numbers);
	if (strcmp(pprof__text(reader->pprof, reader__string(reader, numbers[2])), "nanoseconds"))
		reader->pprof->period = 0;
}

static void read_mapping(struct reader *reader, struct cursor message)
{
	u64 numbers[NR_FIELD_NUMBERS];
	struct pprof_mapping mapping;

	reader__numbers(reader, message, numbers);
	memcpy(&mapping, numbers + ITEM_ID + 1, sizeof(mapping));
	mapping.file = reader__string(reader, mapping.file);
	mapping.build_id = reader__string(reader, mapping.build_id);
	hashmap__get(&reader->ids, PROFILE_MAPPING, numbers[ITEM_ID])->val =
		pprof__mapping(reader->pprof, mapping);
}

static void read_function(struct reader *reader, struct cursor message)
{
	u64 numbers[NR_FIELD_NUMBERS];
	struct pprof_function function;

	reader__numbers(reader, message, numbers);
	memcpy(&function, numbers + ITEM_ID + 1, sizeof(function));
	function.name = reader__string(reader, function.name);
	function.system_name = reader__string(reader, function.system_name);
	function.file = reader__string(reader, function.file);
	hashmap__get(&reader->ids, PROFILE_FUNCTION, numbers[ITEM_ID])->val =
		pprof__function(reader->pprof, function);
}

static void read_location(struct reader *reader, struct cursor message)
{
	u64 numbers[NR_FIELD_NUMBERS], line[NR_FIELD_NUMBERS];
	const struct hashmap_entry *mapping;
	VEC(struct pprof_line) lines = {};
	struct field field;
	u64 id;

	reader__numbers(reader, message, numbers);
	while (reader__next(reader, &message, &field)) {
		if (field.number != LOCATION_LINE)
			continue;
		reader__numbers(reader, field.bytes, line);
		vec__push(&lines, { reader__id(reader, PROFILE_FUNCTION, line[1]), line[2] });
	}
	/* A location need not have a mapping. */
	mapping = hashmap__find(&reader->ids, PROFILE_MAPPING, numbers[LOCATION_MAPPING]);
	id = pprof__location(reader->pprof, mapping ? mapping->val : 0, numbers[LOCATION_ADDRESS],
			     lines.v, lines.nr);
	hashmap__get(&reader->ids, PROFILE_LOCATION, numbers[LOCATION_ID])->val = id;
	vec__exit(&lines);
}

typedef VEC(u64) number_list;

/* A list of numbers is either one field for each, or packed into one field. */
static void reader__append(struct reader *reader, struct field *field, number_list *list)
{
	if (field->type == WIRE_NUMBER)
		vec__push(list, field->value);
	while (!reader->ret && cursor__left(&field->bytes))
		reader->ret = cursor__uleb(&field->bytes, vec__add(list), reader->err);
}

static struct pprof_label read_label(struct reader *reader, struct cursor message)
{
	u64 numbers[NR_FIELD_NUMBERS];

	reader__numbers(reader, message, numbers);
	return (struct pprof_label){ reader__string(reader, numbers[1]),
				     reader__string(reader, numbers[2]), numbers[3],
				     reader__string(reader, numbers[4]) };
}

static void read_sample(struct reader *reader, struct cursor message)
{
	VEC(struct pprof_label) labels = {};
	number_list stack = {}, values = {};
	struct field field;

	while (reader__next(reader, &message, &field)) {
		if (field.number == SAMPLE_LOCATION)
			reader__append(reader, &field, &stack);
		else if (field.number == SAMPLE_VALUE)
			reader__append(reader, &field, &values);
		else if (field.number == SAMPLE_LABEL)
			vec__push(&labels, read_label(reader, field.bytes));
	}
	vec__for_each(&stack, id)
		*id = reader__id(reader, PROFILE_LOCATION, *id);
	if (values.nr != reader->pprof->columns.nr)
		reader__fail(reader,
			     "has a sample with the wrong number of values; copy the file again");
	vec__for_each(&values, value)
		if (*value > INT64_MAX)
			reader__fail(
				reader,
				"has negative values, as a difference of profiles does; name the profiles themselves");
	if (!reader->ret)
		pprof__add_sample(reader->pprof, stack.v, stack.nr, labels.v, labels.nr, values.v);
	vec__exit(&labels);
	vec__exit(&values);
	vec__exit(&stack);
}

static void reader__read(struct reader *reader)
{
	struct pprof *pprof = reader->pprof;
	u64 numbers[NR_FIELD_NUMBERS];

	reader__numbers(reader, reader->file, numbers);
	reader__each(reader, PROFILE_STRING, read_string);
	reader__each(reader, PROFILE_SAMPLE_TYPE, read_column);
	if (!pprof__calls(pprof))
		reader__fail(
			reader,
			"is a pprof file, but no CPU profile: it has neither samples nor CPU time");
	reader__each(reader, PROFILE_MAPPING, read_mapping);
	reader__each(reader, PROFILE_FUNCTION, read_function);
	reader__each(reader, PROFILE_LOCATION, read_location);
	reader__each(reader, PROFILE_SAMPLE, read_sample);
	pprof->default_column = reader__string(reader, numbers[PROFILE_DEFAULT_SAMPLE_TYPE]);
	pprof->start_time = numbers[PROFILE_START_TIME];
	pprof->duration = numbers[PROFILE_DURATION];
	pprof->period = numbers[PROFILE_PERIOD];
	reader__each(reader, PROFILE_PERIOD_TYPE, read_period_type);
}

static bool is_gzipped(const void *data, size_t size)
{
	return size >= 2 && !memcmp(data, "\x1f\x8b", 2);
}

/* If @file is gzipped, unpack it into the empty @unpacked, and point @file there. */
static int gunzip(struct cursor *file, struct bytes *unpacked, struct error *err)
{
	enum libdeflate_result result = LIBDEFLATE_INSUFFICIENT_SPACE;
	struct libdeflate_decompressor *state;
	size_t used = 0;

	if (!is_gzipped(file->data, file->size))
		return 0;
	state = xnonnull(libdeflate_alloc_decompressor());
	for (size_t room = 8 * file->size; result == LIBDEFLATE_INSUFFICIENT_SPACE; room *= 4) {
		room = min_t(size_t, room, PROFILE_MAX_SIZE);
		vec__exit(unpacked);
		vec__reserve(unpacked, room);
		result = libdeflate_gzip_decompress_ex(state, file->data, file->size, unpacked->v,
						       room, &used, &unpacked->nr);
		if (room == PROFILE_MAX_SIZE)
			break;
	}
	libdeflate_free_decompressor(state);
	if (result == LIBDEFLATE_INSUFFICIENT_SPACE)
		return error__set(err, -EFBIG, "%s: is larger than 1 GiB once unpacked",
				  file->path);
	if (result != LIBDEFLATE_SUCCESS)
		return error__set(err, -EBADMSG,
				  "%s: is gzipped, but damaged or cut short; copy it again",
				  file->path);
	if (used != file->size)
		return error__set(
			err, -EBADMSG,
			"%s: has more bytes after its gzipped data; add profiles up with 'perf autofdo merge', not cat",
			file->path);
	*file = cursor__over(file->path, unpacked->v, unpacked->nr);
	return 0;
}

/* There is no magic number, but every file has a sample type, and an empty first string. */
static bool is_pprof(struct cursor file)
{
	bool has_type = false, has_strings = false;
	struct field field;

	while (!(has_type && has_strings) && !read_field(&file, &field, NULL) && field.number) {
		if (field.type != WIRE_BYTES)
			continue;
		if (field.number == PROFILE_STRING && !has_strings && cursor__left(&field.bytes))
			return false;
		has_strings |= field.number == PROFILE_STRING;
		has_type |= field.number == PROFILE_SAMPLE_TYPE;
	}
	return has_type && has_strings;
}

bool pprof__matches(const void *data, size_t size)
{
	struct cursor file = cursor__over("", data, size);
	struct bytes unpacked = {};
	/* No other profile is gzipped, so pprof's reader is the one to say what is wrong. */
	bool matches = gunzip(&file, &unpacked, NULL) || is_pprof(file);

	vec__exit(&unpacked);
	return matches;
}

int pprof__parse(struct pprof *pprof, const char *path, const void *data, size_t size,
		 struct error *err)
{
	struct reader reader = { pprof, cursor__over(path, data, size), .err = err };
	struct bytes unpacked = {};

	reader.ret = gunzip(&reader.file, &unpacked, err);
	if (!reader.ret && !is_pprof(reader.file))
		reader__fail(&reader,
			     size ? "is not a pprof file, and only those add up with each other" :
				    "is empty; copy or make it again");
	reader__read(&reader);
	if (reader.ret)
		pprof__exit(pprof);
	hashmap__exit(&reader.ids);
	vec__exit(&reader.strings);
	vec__exit(&unpacked);
	return reader.ret;
}

int pprof__read(struct pprof *pprof, const char *path, struct error *err)
{
	size_t size;
	char *data;
	int ret = profile__load(path, &data, &size, err);

	if (ret)
		return ret;
	ret = pprof__parse(pprof, path, data, size, err);
	free(data);
	return ret;
}

static void put_number(struct bytes *message, unsigned int number, u64 value)
{
	bytes__add_uleb(message, number << 3 | WIRE_NUMBER);
	bytes__add_uleb(message, value);
}

static void put_bytes(struct bytes *message, enum field_number number, const void *data,
		      size_t size)
{
	bytes__add_uleb(message, number << 3 | WIRE_BYTES);
	bytes__add_uleb(message, size);
	bytes__add(message, data, size);
}

/* Frees @inner. */
static void put_message(struct bytes *message, enum field_number number, struct bytes *inner)
{
	put_bytes(message, number, inner->v, inner->nr);
	vec__exit(inner);
}

/* Put a message whose fields are @id, unless that is 0, and then the @size bytes of words at @item. */
static void put_item(struct bytes *message, enum field_number number, u64 id, const void *item,
		     size_t size)
{
	struct bytes inner = {};
	const u64 *words = item;

	if (id)
		put_number(&inner, ITEM_ID, id);
	for (size_t i = 0; i < size / sizeof(*words); i++)
		if (words[i])
			put_number(&inner, i + 1 + !!id, words[i]);
	put_message(message, number, &inner);
}

static void put_location(struct bytes *out, const struct pprof *pprof, size_t position)
{
	const struct pprof_location *location = &pprof->locations.v[position];
	struct bytes message = {};

	put_number(&message, LOCATION_ID, position + 1);
	put_number(&message, LOCATION_MAPPING, location->mapping);
	put_number(&message, LOCATION_ADDRESS, location->address);
	for (size_t i = 0; i < location->nr; i++)
		put_item(&message, LOCATION_LINE, 0, &pprof->lines.v[location->first + i],
			 sizeof(struct pprof_line));
	put_message(out, PROFILE_LOCATION, &message);
}

static void put_sample(struct bytes *out, const struct pprof *pprof, size_t position)
{
	const struct pprof_sample *sample = &pprof->samples.v[position];
	struct bytes message = {};

	for (size_t i = 0; i < sample->nr; i++)
		put_number(&message, SAMPLE_LOCATION, pprof->stacks.v[sample->first + i]);
	vec__for_each(&pprof->columns, column)
		put_number(&message, SAMPLE_VALUE, column->values.v[position]);
	for (size_t i = 0; i < sample->nr_labels; i++)
		put_item(&message, SAMPLE_LABEL, 0, &pprof->labels.v[sample->first_label + i],
			 sizeof(struct pprof_label));
	put_message(out, PROFILE_SAMPLE, &message);
}

/* Return the position of @text among the strings, which are all written. Append it if it is new. */
static u64 put_string(struct bytes *out, const struct pprof *pprof, size_t *nr, const char *text)
{
	const char *known = strtab__find(&pprof->strings, text);

	if (known)
		return strtab__id(known);
	put_bytes(out, PROFILE_STRING, text, strlen(text));
	return (*nr)++;
}

void pprof__encode(const struct pprof *pprof, struct bytes *out)
{
	size_t nr_strings = pprof->strings.strings.nr;
	u64 period_type[2];

	vec__for_each(&pprof->columns, column)
		put_item(out, PROFILE_SAMPLE_TYPE, 0, (u64[]){ column->name, column->unit },
			 2 * sizeof(u64));
	vec__for_each(&pprof->strings.strings, text)
		put_bytes(out, PROFILE_STRING, *text, strlen(*text));
	/* `go tool pprof` merges a file with Go's own only if it has their type of period. */
	period_type[0] = put_string(out, pprof, &nr_strings, PPROF_CPU);
	period_type[1] = put_string(out, pprof, &nr_strings, "nanoseconds");
	put_item(out, PROFILE_PERIOD_TYPE, 0, period_type, sizeof(period_type));
	put_number(out, PROFILE_PERIOD, pprof->period);
	put_number(out, PROFILE_START_TIME, pprof->start_time);
	put_number(out, PROFILE_DURATION, pprof->duration);
	put_number(out, PROFILE_DEFAULT_SAMPLE_TYPE, pprof->default_column);
	for (size_t i = 0; i < pprof->mappings.nr; i++)
		put_item(out, PROFILE_MAPPING, i + 1, &pprof->mappings.v[i],
			 sizeof(struct pprof_mapping));
	for (size_t i = 0; i < pprof->functions.nr; i++)
		put_item(out, PROFILE_FUNCTION, i + 1, &pprof->functions.v[i],
			 sizeof(struct pprof_function));
	for (size_t i = 0; i < pprof->locations.nr; i++)
		put_location(out, pprof, i);
	for (size_t i = 0; i < pprof->samples.nr; i++)
		put_sample(out, pprof, i);
}

static void print_gzipped(const struct bytes *bytes, FILE *fp)
{
	struct libdeflate_compressor *state = xnonnull(libdeflate_alloc_compressor(GZIP_LEVEL));
	size_t size = libdeflate_gzip_compress_bound(state, bytes->nr);
	void *packed = xmalloc(size);

	fwrite(packed, 1, libdeflate_gzip_compress(state, bytes->v, bytes->nr, packed, size), fp);
	libdeflate_free_compressor(state);
	free(packed);
}

int pprof__write(const struct pprof *pprof, const char *path, struct error *err)
{
	struct bytes bytes = {};
	struct output out;
	int ret = file__check_output(path, FILE_PROFILE, err) ?: output__open(&out, path, err);

	if (ret)
		return ret;
	pprof__encode(pprof, &bytes);
	print_gzipped(&bytes, out.fp);
	vec__exit(&bytes);
	return output__commit(&out, err);
}
