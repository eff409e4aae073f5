// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>
#include "tests/tests.h"
#include "util/base/output.h"
#include "util/convert/privileges.h"
#include "util/record/session/notes.h"
#include "util/symbol/names.h"
#include "util/symbol/probes.h"

static const char *source_name(const char *name)
{
	static char text[200];

	snprintf(text, sizeof(text), "%.*s", (int)name__source_length(name), name);
	return text;
}

static int test__suffixes(void)
{
	TEST_ASSERT_STR(source_name("f.constprop.0.isra.0.cold"), "f");
	TEST_ASSERT_STR(source_name("f.part.12.lto_priv.3"), "f");
	TEST_ASSERT_STR(source_name("_ZL1f.__uniq.123.llvm.456"), "_ZL1f.__uniq.123");
	TEST_ASSERT_STR(source_name("main._omp_fn.0"), "main._omp_fn.0");
	TEST_ASSERT_STR(source_name("f.partial"), "f.partial");
	TEST_ASSERT_STR(source_name(".cold"), ".cold");
	TEST_ASSERT_STR(source_name("_ZN3a..llvm..part..B4stepE"), "_ZN3a..llvm..part..B4stepE");
	return TEST_OK;
}

static const char *concrete(const char *name)
{
	static char text[200];

	snprintf(text, sizeof(text), "%s", name);
	name__make_concrete(text);
	return text;
}

static int test__structors(void)
{
	TEST_ASSERT_STR(concrete("_ZN7C4ShapeC4Ei"), "_ZN7C4ShapeC2Ei");
	TEST_ASSERT_STR(concrete("_ZN2D4D4Ev"), "_ZN2D4D2Ev");
	TEST_ASSERT_STR(concrete("_ZN1AC4IiEERK2C4T_"), "_ZN1AC2IiEERK2C4T_");
	TEST_ASSERT_STR(concrete("_ZN1DCI41BEl"), "_ZN1DCI21BEl");
	TEST_ASSERT_STR(concrete("_Z3RC4v"), "_Z3RC4v");
	TEST_ASSERT(name__same_structor("_ZN1AC1Ei", "_ZN1AC2Ei"));
	TEST_ASSERT(!name__same_structor("_Z2C1v", "_Z2C2v"));
	return TEST_OK;
}

static int test__build_ids(void)
{
	struct build_id short_id = { 8, "abcdefgh" }, padded = { 20, "abcdefgh" };
	struct build_id longer = { 20, "abcdefghijklmnopqrst" };
	struct build_id longest = { 32, "abcdefghijklmnopqrstuvwxyz012345" }, none = {};

	TEST_ASSERT(build_id__matches(&short_id, &short_id));
	TEST_ASSERT(build_id__matches(&short_id, &padded));
	TEST_ASSERT(build_id__matches(&longest, &longer));
	TEST_ASSERT(!build_id__matches(&short_id, &longer));
	TEST_ASSERT(!build_id__matches(&longer, &short_id));
	TEST_ASSERT(!build_id__matches(&none, &none));
	return TEST_OK;
}

/* The recorder's own reader must agree with libelf, and stay within notes that are cut short. */
static int test__notes(void)
{
	static const u32 notes[] = { 3, 1, NT_GNU_BUILD_ID, 0, 0, 4, 4, NT_GNU_BUILD_ID };
	int fd = open("/proc/self/exe", O_RDONLY);
	struct build_id ours = {}, libelfs;
	u8 bytes[sizeof(notes) + 8];

	TEST_ASSERT_EQUAL(build_id__from_file(&ours, fd),
			  build_id__read(&libelfs, "/proc/self/exe"));
	close(fd);
	TEST_ASSERT(ours.size == libelfs.size && !memcmp(ours.data, libelfs.data, ours.size));

	memcpy(mempcpy(bytes, notes, sizeof(notes)), "GNU\0abc", 8);
	for (size_t size = 0; size < sizeof(bytes); size++)
		TEST_ASSERT(!build_id__from_notes(&ours, bytes, size, 4));
	TEST_ASSERT(build_id__from_notes(&ours, bytes, sizeof(bytes), 4));
	TEST_ASSERT(ours.size == 4 && !memcmp(ours.data, "abc", 4));
	return TEST_OK;
}

/* The low half of the MD5 of "f". */
#define GUID_F "\x8f\xa1\x4c\xdd\x75\x4f\x91\xcc"
#define DESCRIPTION GUID_F "\x2a\0\0\0\0\0\0\0\1f"

static int parse(struct pseudo_probes *probes, const char *descriptions, size_t descriptions_size,
		 const char *records, size_t records_size, struct error *err)
{
	static const struct elf_symbol twins[] = { { .name = "f", .address = 0x100 },
						   { .name = "f", .address = 0x200 } };
	struct cursor first = cursor__over("app", descriptions, descriptions_size);
	struct cursor second = cursor__over("app", records, records_size);

	pseudo_probes__exit(probes);
	return pseudo_probes__parse(probes, &first, &second, twins, 2, err);
}

static int test__probes(void)
{
	/* Twice: block 1 at the start, and a copy inlined at probe 3 with call 2 eight bytes on. */
#define RECORD                    \
	GUID_F "\1\1"             \
	       "\1\x80\0"         \
	       "\3" GUID_F "\1\0" \
	       "\2\x82\x08"
	static const char records[] = RECORD RECORD;
	struct pseudo_probes probes = {};
	struct error err;

	TEST_ASSERT_OK(parse(&probes, DESCRIPTION, 18, records, sizeof(records) - 1, &err), &err);
	TEST_ASSERT_EQUAL(probes.functions.v[0].checksum, 42);
	TEST_ASSERT_EQUAL(probes.list.nr, 4);
	TEST_ASSERT_EQUAL(probes.list.v[0].address, 0x100);
	TEST_ASSERT_EQUAL(probes.list.v[3].address, 0x208);
	TEST_ASSERT(probes.list.v[3].call && probes.list.v[3].id == 2);
	TEST_ASSERT_EQUAL(probes.scopes.v[probes.list.v[3].scope].call, 3);

	for (size_t size = 1; size < sizeof(RECORD) - 1; size++)
		TEST_ASSERT_EQUAL(parse(&probes, DESCRIPTION, 18, records, size, &err), -EBADMSG);
	pseudo_probes__exit(&probes);
	return TEST_OK;
}

static int test__probe_limits(void)
{
	static const char level[] = GUID_F "\0\1\1",
			  long_name[] = GUID_F "\0\0\0\0\0\0\0\0\xff\xff\x7f";
	static const char many[] = GUID_F "\xff\xff\xff\xff\xff\xff\xff\x7f\0";
	static char deep[(PROBE_MAX_DEPTH + 2) * (sizeof(level) - 1)];
	struct pseudo_probes probes = {};
	struct error err;

	for (size_t at = 0; at < sizeof(deep); at += sizeof(level) - 1)
		memcpy(deep + at, level, sizeof(level) - 1);
	TEST_ASSERT(parse(&probes, DESCRIPTION, 18, deep, sizeof(deep), &err));
	TEST_ASSERT_HAS(err.msg, "inlining is over the limit");
	TEST_ASSERT(parse(&probes, long_name, sizeof(long_name) - 1, "", 0, &err));
	TEST_ASSERT_HAS(err.msg, "a name is over the limit");
	TEST_ASSERT_EQUAL(parse(&probes, DESCRIPTION, 18, many, sizeof(many) - 1, &err), -EBADMSG);
	pseudo_probes__exit(&probes);
	return TEST_OK;
}

static int write_empty(const char *path)
{
	struct output out;

	return output__open(&out, path, NULL) ?: output__commit(&out, NULL);
}

static int test__supervisor(void)
{
	const struct privileges kept = { { "sub/named" },
					 .default_outputs = true,
					 .recording = "sub/data" };
	struct error err;

	if (geteuid())
		test__skip("needs root");
	test__write_file("sub/data", "", 0);
	test__write_file("sub/data.2031", "", 0);
	test__write_file("sub/data.old", "", 0);
	TEST_ASSERT_OK(privileges__drop(&kept, &err), &err);

	TEST_ASSERT_EQUAL(write_empty("sub/named"), 0);
	TEST_ASSERT_EQUAL(write_empty("./sub/named.flags"), 0);
	TEST_ASSERT_EQUAL(write_empty("app.afdo"), 0);
	TEST_ASSERT(!access("sub/named.flags", F_OK));
	TEST_ASSERT_EQUAL(write_empty("Makefile"), -EPERM);
	TEST_ASSERT_EQUAL(write_empty("sub/named.sh"), -EPERM);
	TEST_ASSERT_EQUAL(write_empty("sub/app.afdo"), -EPERM);
	TEST_ASSERT(access("sub/app.afdo", F_OK));

	TEST_ASSERT_EQUAL(privileges__unlink("sub/data.2031"), 0);
	TEST_ASSERT(access("sub/data.2031", F_OK));
	TEST_ASSERT_EQUAL(privileges__unlink("sub/data"), -EPERM);
	TEST_ASSERT_EQUAL(privileges__unlink("sub/data.old"), -EPERM);
	return TEST_OK;
}

DEFINE_SUITE(symbol, "symbols", TEST_CASE("suffixes of clones", suffixes),
	     TEST_CASE("constructors and destructors", structors),
	     TEST_CASE("build ids", build_ids), TEST_CASE("build ids without libelf", notes),
	     TEST_CASE("pseudo probes", probes), TEST_CASE("limits of pseudo probes", probe_limits),
	     TEST_CASE("a parser without privileges gets only its outputs written", supervisor));
