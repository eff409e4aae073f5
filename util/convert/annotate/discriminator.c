// SPDX-License-Identifier: GPL-2.0
#include "util/convert/annotate/discriminator.h"

/* Take one of LLVM's fields, of 1, 7 or 14 bits, from the low end of *@bits. */
static u32 take_llvm_field(u32 *bits)
{
	u32 field = *bits >> 1;

	if (*bits & 1) {
		*bits >>= 1;
		return 0;
	}
	if (!(field & 0x20)) {
		*bits >>= 7;
		return field & 0x1f;
	}
	*bits >>= 14;
	return (field >> 1 & 0xfe0) | (field & 0x1f);
}

static struct discriminator decode_llvm(u32 value, const struct producer *build)
{
	struct discriminator parts = { value, 1, 0 };

	if (producer__has(build, TRAIT_PROBES) && (value & 7) == 7 && value > 7) {
		/* A call's probe, with room for a small base if bit 28 says so. */
		parts.base = value & 1 << 28 ? value >> 16 & 7 : value >> 3 & 0xffff;
	} else if (!producer__has(build, TRAIT_FLOW_SENSITIVE)) {
		parts.base = take_llvm_field(&value);
		parts.factor = take_llvm_field(&value) ?: 1;
		parts.copy = take_llvm_field(&value);
	}
	return parts;
}

struct discriminator discriminator__decode(u32 value, const struct annotate_target *target)
{
	const struct producer *build = &target->build;
	struct discriminator parts = { value, 1, 0 };

	if (build->toolchain.compiler == COMPILER_CLANG ||
	    build->toolchain.compiler == COMPILER_RUSTC)
		parts = decode_llvm(value, build);
	else if (producer__release(build)->packs_discriminators)
		parts = (struct discriminator){ value & 0xff, (value >> 8 & 0x7f) ?: 1,
						value >> 15 & 0x7ff };
	if (profile_format__is_gcov(target->format))
		parts.base &= 0xffff;
	return parts;
}
