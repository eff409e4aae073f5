// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include "util/convert/count/code.h"
#include "util/convert/count/retpolines.h"
#include "util/profile/merge.h"
#include "util/convert/annotate/aliases.h"
#include "util/symbol/names.h"
#include "util/symbol/probes.h"

/* How many symbols, from @first on, have its address. */
static size_t count_aliases(const struct binary *binary, const struct elf_symbol *first)
{
	const struct elf_symbol *end = first;

	while (end < binary->symbols.v + binary->symbols.nr && end->address == first->address)
		end++;
	return end - first;
}

static bool same_source_name(const char *a, const char *b)
{
	size_t len = name__source_length(a);

	return len == name__source_length(b) && !strncmp(a, b, len);
}

/* The entry "f" jumps to "f.cfi", or "f.cfi_jt" to "f". It may start with a landing pad. */
u64 aliases__entry(const struct binary *binary, u64 address)
{
	const struct elf_symbol *entry = binary__symbol_at(binary, address), *body;
	struct code_insn insn;

	if (!entry || entry->address != address || !code__decode(binary, address, &insn) ||
	    (insn.flow <= INSN_PADDING && !code__decode(binary, address + insn.size, &insn)) ||
	    insn.flow != INSN_JUMP)
		return address;
	body = binary__symbol_at(binary, insn.target);
	if (!body || body->address != insn.target)
		return address;
	for (size_t i = count_aliases(binary, entry); i--;) {
		for (size_t j = count_aliases(binary, body); j--;) {
			if ((name__has_suffix(entry[i].name, "cfi_jt") ||
			     name__has_suffix(body[j].name, "cfi")) &&
			    same_source_name(entry[i].name, body[j].name))
				return insn.target;
		}
	}
	return address;
}

bool aliases__is_hardening(const struct binary *binary, const struct elf_symbol *symbol)
{
	return strstarts(symbol->name, "__x86_return_thunk") ||
	       strstarts(symbol->name, "__x86_indirect_") ||
	       strstarts(symbol->name, "__llvm_retpoline_") ||
	       strstarts(symbol->name, "__llvm_lvi_thunk_") ||
	       aliases__entry(binary, symbol->address) != symbol->address;
}

/* An alias in the source is mostly the name with a prefix, as in __libc_malloc. */
static bool is_prefixed(const char *name, const char *bare)
{
	size_t len = name__source_length(name), bare_len = name__source_length(bare);

	return len > bare_len && name[len - bare_len - 1] == '_' && *name == '_' &&
	       !strncmp(name + len - bare_len, bare, bare_len);
}

/* Whether two symbols of one address were different functions until they were folded. */
static bool were_folded(const char *a, const char *b)
{
	return !same_source_name(a, b) && !name__same_structor(a, b) && !is_prefixed(a, b) &&
	       !is_prefixed(b, a);
}

static bool is_new_callee(const struct callees *callees, const char *name)
{
	for (size_t i = 0; i < callees->nr; i++) {
		if (!were_folded(callees->names[i]->text, name))
			return false;
	}
	return true;
}

void callees__find(struct callees *out, struct placer *job, const struct branch *call,
		   const struct profile_name *name)
{
	const struct binary *binary = job->binary;
	const struct elf_symbol *symbol = binary__symbol_at(binary, call->to);
	bool starts = symbol && symbol->address == call->to;

	*out = (struct callees){ .names = { name }, .nr = !!name };
	if (!starts || (name && !job->corrections.undoes_folding) ||
	    name__has_suffix(symbol->name, "cold") || aliases__is_hardening(binary, symbol))
		return;
	/* A call that resumes a coroutine must not be promoted to one that starts it. */
	if (name__is_coroutine_part(symbol->name)) {
		*out = (struct callees){ { profile__name(job->profile, symbol->name, NULL) }, 1 };
		return;
	}
	for (size_t i = 0, nr = count_aliases(binary, symbol); i < nr && out->nr < MAX_CALLEES;
	     i++) {
		/* The only symbol is the function that the debug information names otherwise. */
		if ((name && nr == 1) || (out->nr && !job->corrections.undoes_folding) ||
		    !is_new_callee(out, symbol[i].name))
			continue;
		out->names[out->nr++] = placer__symbol_name(job, &symbol[i]);
	}
	/* The compiler knows which folded function a direct call means, and we do not. */
	if (out->nr > 1 && branch__is_direct(call, binary))
		out->nr = 0;
}

void callees__add(const struct callees *callees, struct placer *job, struct profile_line *line,
		  u64 count)
{
	for (size_t i = 0; i < callees->nr; i++) {
		u64 share = count / callees->nr + (i < count % callees->nr);

		if (share)
			profile__add_calls(job->profile, line, callees->names[i], share);
	}
}

/* The profile of the function that @nr aliases share, if only one of them has one. */
static struct profile_func *shared_root(struct placer *job, const struct elf_symbol *aliases,
					size_t nr, const struct hashmap *roots)
{
	struct profile_func *found = NULL;

	for (size_t i = 0; i < nr; i++) {
		const struct profile_name *name = placer__symbol_name(job, &aliases[i]);
		const struct hashmap_entry *entry = hashmap__find(roots, (uintptr_t)name->text, 0);

		if (entry && found && entry->ptr != found)
			return NULL;
		if (entry)
			found = entry->ptr;
	}
	return found;
}

static void copy_to_alias(struct placer *job, const struct profile_func *root,
			  const struct elf_symbol *alias, const struct hashmap *checksums)
{
	const struct profile_name *name = placer__symbol_name(job, alias);
	const struct profile_merge once = { .weight = 1 };
	const struct hashmap_entry *checksum = NULL;
	struct profile_func *copy;

	if (checksums)
		checksum = hashmap__find(checksums, (uintptr_t)name->text, 0);
	if (name->text == root->name->text || (checksums && !checksum) ||
	    profile__find_func(job->profile, NULL, (struct profile_loc){}, name) ||
	    name__same_structor(name->text, root->name->text))
		return;
	copy = profile__func(job->profile, name);
	if (!checksum || checksum->val == root->checksum) {
		profile__merge_func(job->profile, copy, root, &once);
		return;
	}
	/* A function whose source has other blocks cannot use these counts; it gets only the calls. */
	copy->checksum = checksum->val;
	copy->head = root->head;
	profile__line(job->profile, copy, (struct profile_loc){ ENTRY_PROBE, 0 })->count =
		root->head;
}

void aliases__undo_folding(struct placer *job, const struct hashmap *checksums)
{
	const struct binary *binary = job->binary;
	struct hashmap roots = {};

	vec__for_each(&job->profile->funcs, func)
		hashmap__get(&roots, (uintptr_t)(*func)->name->text, 0)->ptr = *func;
	for (size_t i = 0, nr; i < binary->symbols.nr; i += nr) {
		const struct elf_symbol *aliases = &binary->symbols.v[i];
		const struct profile_func *root;

		nr = count_aliases(binary, aliases);
		if (nr == 1 || !placer__has_run(job, aliases) ||
		    aliases__is_hardening(binary, aliases))
			continue;
		root = shared_root(job, aliases, nr, &roots);
		for (size_t j = 0; root && j < nr; j++)
			copy_to_alias(job, root, &aliases[j], checksums);
	}
	hashmap__exit(&roots);
}
