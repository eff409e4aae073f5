// SPDX-License-Identifier: GPL-2.0
/* Properties of the file formats and of merging, on seeded random profiles. */
#include "tests/tests.h"
#include "util/profile/format.h"
#include "util/profile/merge.h"
#include "util/profile/cutoffs.h"

#define NR_SEEDS 40
#define NR_PARTS 5

static const enum profile_format all_formats[] = {
	PROFILE_GCOV1,	   PROFILE_GCOV2,     PROFILE_GCOV3,	PROFILE_LLVM,
	PROFILE_LLVM_TEXT, PROFILE_LLVM_ZLIB, PROFILE_LLVM_RAW,
};

/* Makes only what @format can hold. */
struct generator {
	u64 seed, draws;
	enum profile_format format;
	struct profile *profile;
};

struct file {
	char *data;
	size_t size;
};

static struct error err;

static u64 draw(struct generator *gen, u64 limit)
{
	return hash_pair(gen->seed, ++gen->draws) % limit;
}

/* Of any size, up to those whose sums overflow. */
static u64 draw_count(struct generator *gen)
{
	return draw(gen, UINT64_MAX) >> draw(gen, 64);
}

static const struct profile_name *draw_name(struct generator *gen)
{
	static const char *const texts[] = {
		"a", "ab", "abc", "main", "_ZL1wi.__uniq.12", "ns::f(int, char *)", "\xff<\"x\">",
	};
	static const char *const files[] = { NULL, "a.c", "dir/b c.c" };
	const char *text = texts[draw(gen, ARRAY_SIZE(texts))];

	return profile__name(gen->profile, text,
			     gen->format == PROFILE_GCOV3 ? files[draw(gen, 3)] : NULL);
}

static struct profile_loc draw_loc(struct generator *gen)
{
	u32 largest = profile_format__is_gcov(gen->format) ? 0xffff : UINT32_MAX;
	struct profile_loc loc;

	loc.offset = (draw(gen, 6) - 1) & PROFILE_MAX_OFFSET;
	loc.discriminator = (draw(gen, 3) - 1) & largest;
	return loc;
}

static void draw_body(struct generator *gen, struct profile_func *func)
{
	struct profile *profile = gen->profile;

	func->total = draw_count(gen);
	if (profile->probes)
		func->checksum = hash_pair(strlen(func->name->text), 1);
	if (profile->probes && !draw(gen, 8))
		profile__add_attributes(profile, func, 2);
	for (u64 nr = draw(gen, 5); nr; nr--) {
		struct profile_line *line = profile__line(profile, func, draw_loc(gen));

		line->count = draw_count(gen);
		while (!draw(gen, 3)) {
			const struct profile_name *callee = draw_name(gen);

			profile__add_calls(profile, line, callee, draw_count(gen));
		}
	}
	for (u64 nr = func->depth < 3 ? draw(gen, 3) : 0; nr; nr--) {
		struct profile_loc loc = draw_loc(gen);

		draw_body(gen, profile__inlined(profile, func, loc, draw_name(gen)));
	}
}

static struct profile draw_profile(u64 seed, enum profile_format format, bool probes)
{
	bool extensible = format == PROFILE_LLVM || format == PROFILE_LLVM_ZLIB;
	bool has_flags = extensible || format == PROFILE_LLVM_TEXT;
	struct profile profile = { .probes = probes && has_flags };
	struct generator gen = { .seed = seed, .format = format, .profile = &profile };

	profile.flow_sensitive = has_flags && draw(&gen, 2);
	profile.partial = extensible && draw(&gen, 2);
	while (extensible && draw(&gen, 3))
		strtab__intern(&profile.symbols, draw_name(&gen)->text);
	for (u64 nr = 1 + draw(&gen, 4); nr; nr--) {
		struct profile_func *func = profile__func(&profile, draw_name(&gen));

		func->head = draw_count(&gen);
		func->timestamp = format == PROFILE_GCOV3 ? draw(&gen, 4) : 0;
		draw_body(&gen, func);
	}
	if (profile_format__is_gcov(format))
		profile__sum_totals(&profile);
	return profile;
}

static struct file to_file(struct profile *profile, enum profile_format format)
{
	struct file file;
	FILE *fp = open_memstream(&file.data, &file.size);

	TEST_ASSERT_OK(profile__print(profile, fp, format, &err), &err);
	fclose(fp);
	return file;
}

static struct profile from_file(struct file file, enum profile_format expected)
{
	struct profile profile = {};
	enum profile_format format;

	TEST_ASSERT_OK(profile__parse(&profile, "file", file.data, file.size, &format, &err), &err);
	TEST_ASSERT_EQUAL(format, expected);
	return profile;
}

static void assert_same_line(const struct profile_line *a, const struct profile_line *b)
{
	TEST_ASSERT(!memcmp(&a->loc, &b->loc, sizeof(a->loc)));
	TEST_ASSERT_EQUAL(a->count, b->count);
	TEST_ASSERT_EQUAL(a->targets.nr, b->targets.nr);
	for (size_t i = 0; i < a->targets.nr; i++) {
		TEST_ASSERT(!profile_name__compare(a->targets.v[i]->name, b->targets.v[i]->name));
		TEST_ASSERT_EQUAL(a->targets.v[i]->count, b->targets.v[i]->count);
	}
}

static void assert_same_funcs(const struct profile_funcs *left, const struct profile_funcs *right)
{
	TEST_ASSERT_EQUAL(left->nr, right->nr);
	for (size_t i = 0; i < left->nr; i++) {
		const struct profile_func *a = left->v[i], *b = right->v[i];

		TEST_ASSERT(!profile_name__compare(a->name, b->name));
		TEST_ASSERT(!memcmp(&a->loc, &b->loc, sizeof(a->loc)));
		TEST_ASSERT_EQUAL(a->head, b->head);
		TEST_ASSERT_EQUAL(a->total, b->total);
		TEST_ASSERT_EQUAL(a->timestamp, b->timestamp);
		TEST_ASSERT_EQUAL(a->checksum, b->checksum);
		TEST_ASSERT_EQUAL(a->attributes, b->attributes);
		TEST_ASSERT_EQUAL(a->lines.nr, b->lines.nr);
		for (size_t j = 0; j < a->lines.nr; j++)
			assert_same_line(a->lines.v[j], b->lines.v[j]);
		assert_same_funcs(&a->inlined, &b->inlined);
	}
}

static void assert_same(struct profile *a, struct profile *b)
{
	profile__sort(a);
	profile__sort(b);
	assert_same_funcs(&a->funcs, &b->funcs);
	TEST_ASSERT(a->probes == b->probes && a->flow_sensitive == b->flow_sensitive &&
		    a->partial == b->partial && a->preinlined == b->preinlined);
	TEST_ASSERT_EQUAL(a->symbols.strings.nr, b->symbols.strings.nr);
	vec__for_each(&a->symbols.strings, symbol)
		TEST_ASSERT(strtab__find(&b->symbols, *symbol));
}

static int for_each_seed(u64 nr, void (*check)(u64 seed, enum profile_format format))
{
	for (u64 seed = 0; seed < nr; seed++) {
		for (size_t i = 0; i < ARRAY_SIZE(all_formats); i++) {
			printf("seed %" PRIu64 ", format %d\n", seed, all_formats[i]);
			check(seed, all_formats[i]);
		}
	}
	return TEST_OK;
}

static void check_round_trip(u64 seed, enum profile_format format)
{
	struct profile written = draw_profile(seed, format, seed % 2);
	struct file file = to_file(&written, format);
	struct profile read = from_file(file, format);

	assert_same(&read, &written);
	profile__exit(&read);
	profile__exit(&written);
	free(file.data);
}

static int test__round_trip(void)
{
	return for_each_seed(NR_SEEDS, check_round_trip);
}

/* Takes both files. */
static struct file add_files(struct file a, struct file b, enum profile_format format)
{
	struct profile sum = from_file(a, format), more = from_file(b, format);
	struct file file;

	TEST_ASSERT_OK(profile__merge(&sum, &more, &(struct profile_merge){ .weight = 1 }, &err),
		       &err);
	file = to_file(&sum, format);
	profile__exit(&sum);
	profile__exit(&more);
	free(a.data);
	free(b.data);
	return file;
}

/* Add the parts up through files, in pairs that @order picks. */
static struct file reduce(u64 seed, enum profile_format format, u64 order)
{
	struct generator gen = { .seed = order };
	struct file files[NR_PARTS];

	for (size_t i = 0; i < NR_PARTS; i++) {
		struct profile part = draw_profile(seed * NR_PARTS + i, format, seed % 2);

		files[i] = to_file(&part, format);
		profile__exit(&part);
	}
	for (size_t nr = NR_PARTS; nr > 1; nr--) {
		size_t from = draw(&gen, nr), to = draw(&gen, nr - 1);
		struct file taken = files[from];

		files[from] = files[nr - 1];
		files[to] = add_files(files[to], taken, format);
	}
	return files[0];
}

static void check_merge_order(u64 seed, enum profile_format format)
{
	struct file a = reduce(seed, format, 2 * seed), b = reduce(seed, format, 2 * seed + 1);

	TEST_ASSERT_EQUAL(a.size, b.size);
	TEST_ASSERT(!memcmp(a.data, b.data, a.size));
	free(a.data);
	free(b.data);
}

static int test__merge_order(void)
{
	return for_each_seed(NR_SEEDS, check_merge_order);
}

/* A cut binary file is refused, unless nothing is lost. Cut text cannot always be told. */
static void check_truncation(u64 seed, enum profile_format format)
{
	struct profile whole = draw_profile(seed, format, seed % 2);
	struct file file = to_file(&whole, format);

	for (size_t size = 0; size < file.size; size++) {
		/* A copy of its own, so that a sanitizer sees any read past the end. */
		char *cut = memcpy(malloc(size ?: 1), file.data, size);
		struct profile read = {};
		enum profile_format found;

		if (profile__parse(&read, "cut", cut, size, &found, &err)) {
			TEST_ASSERT_HAS(err.msg, "cut:");
			TEST_ASSERT_EQUAL(read.funcs.nr, 0);
		} else if (format != PROFILE_LLVM_TEXT) {
			assert_same(&read, &whole);
		}
		profile__exit(&read);
		free(cut);
	}
	profile__exit(&whole);
	free(file.data);
}

static int test__truncation(void)
{
	return for_each_seed(4, check_truncation);
}

static void add_line(struct profile *profile, const char *file, struct profile_loc loc, u64 count)
{
	profile__line(profile, profile__func(profile, profile__name(profile, "f", file)), loc)
		->count = count;
}

static int test__folding(void)
{
	struct profile profile = { .flow_sensitive = true }, read;
	struct file file;

	add_line(&profile, "a.c", (struct profile_loc){ 1, 0x102 }, 30);
	add_line(&profile, "b.c", (struct profile_loc){ 1, 0x7000002 }, 10);
	file = to_file(&profile, PROFILE_GCOV2);
	read = from_file(file, PROFILE_GCOV2);
	free(file.data);
	file = to_file(&read, PROFILE_LLVM_TEXT);
	TEST_ASSERT_STR(file.data, "f:40:0\n 1.2: 40\n");
	free(file.data);
	profile__exit(&read);
	profile__exit(&profile);
	return TEST_OK;
}

static int test__summary(void)
{
	static const u64 counts[] = { 10, 500, 0, 245, 245 };
	struct profile profile = {};
	struct profile_summary summary;

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		add_line(&profile, NULL, (struct profile_loc){ .offset = i }, counts[i]);
	profile_summary__init(&summary, &profile);
	TEST_ASSERT(summary.total == 1000 && summary.max_count == 500);
	profile_summary__cut(&summary, 500000);
	TEST_ASSERT(summary.nr_hot == 1 && summary.min_hot == 500);
	profile_summary__cut(&summary, 600000);
	TEST_ASSERT(summary.nr_hot == 3 && summary.min_hot == 245);
	profile_summary__cut(&summary, 999999);
	TEST_ASSERT(summary.nr_hot == 4 && summary.min_hot == 10);
	profile_summary__exit(&summary);
	profile__exit(&profile);
	return TEST_OK;
}

static int test__scaling(void)
{
	static const u64 counts[] = { 1ULL << 41, 1 << 20, 1, 0 },
			 want[] = { 1U << 31, 1024, 1, 0 };
	struct profile profile = {};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		add_line(&profile, NULL, (struct profile_loc){ .offset = i }, counts[i]);
	TEST_ASSERT(profile__fits(&profile, PROFILE_GCOV3));
	TEST_ASSERT(!profile__fits(&profile, PROFILE_LLVM));
	profile__fit(&profile, PROFILE_LLVM);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		TEST_ASSERT_EQUAL(profile.funcs.v[0]->lines.v[i]->count, want[i]);
	profile__exit(&profile);
	return TEST_OK;
}

DEFINE_SUITE(profile_formats, "profile formats",
	     TEST_CASE("each reads back what was written", round_trip),
	     TEST_CASE("any order of merging gives the same bytes", merge_order),
	     TEST_CASE("a file cut at any byte is refused", truncation),
	     TEST_CASE("what a format cannot tell apart is added up", folding),
	     TEST_CASE("scaling down makes no count 0", scaling),
	     TEST_CASE("the summary's cutoffs", summary));
