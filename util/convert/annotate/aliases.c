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
static bool are_twins(const char *a, const char *b)
{
	return !same_source_name(a, b) && !name__same_structor(a, b) && !is_prefixed(a, b) &&
	       !is_prefixed(b, a);
}

static bool is_new_twin(const struct callees *callees, const char *name)
{
	for (size_t i = 0; i < callees->nr; i++) {
		if (!are_twins(callees->names[i]->text, name))
			return false;
	}
	return true;
}

int callees__find(struct callees *out, struct placer *job, const struct branch *call,
		  const struct profile_name *name)
{
	const struct binary *binary = job->binary;
	const struct elf_symbol *symbol = binary__symbol_at(binary, call->to);
	bool starts = symbol && symbol->address == call->to;

	*out = (struct callees){ .names = { name }, .nr = !!name };
	if (!starts || (name && !job->shaping.undoes_folding) ||
	    name__has_suffix(symbol->name, "cold") || aliases__is_hardening(binary, symbol))
		return 0;
	/* A call that resumes a coroutine must not be promoted to one that starts it. */
	if (name__is_coroutine_part(symbol->name)) {
		*out = (struct callees){ { profile__name(job->profile, symbol->name, NULL) }, 1 };
		return out->names[0] ? 0 : -ENOMEM;
	}
	for (size_t i = 0, nr = count_aliases(binary, symbol); i < nr && out->nr < MAX_TWINS; i++) {
		/* The only symbol is the function that the debug information names otherwise. */
		if ((name && nr == 1) || (out->nr && !job->shaping.undoes_folding) ||
		    !is_new_twin(out, symbol[i].name))
			continue;
		out->names[out->nr] = placer__symbol_name(job, &symbol[i]);
		if (!out->names[out->nr++])
			return -ENOMEM;
	}
	/* The compiler knows which twin a direct call means, and we do not. */
	if (out->nr > 1 && branch__is_direct(call, binary))
		out->nr = 0;
	return 0;
}

int callees__add(const struct callees *callees, struct placer *job, struct profile_line *line,
		 u64 count)
{
	for (size_t i = 0; i < callees->nr; i++) {
		u64 share = count / callees->nr + (i < count % callees->nr);

		if (share && profile__add_calls(job->profile, line, callees->names[i], share))
			return -ENOMEM;
	}
	return 0;
}

/* The profile of the function that @nr aliases share, if only one of them has one. */
static struct profile_func *shared_root(struct placer *job, const struct elf_symbol *aliases,
					size_t nr, const struct hashmap *roots)
{
	struct profile_func *found = NULL;

	for (size_t i = 0; i < nr; i++) {
		const struct profile_name *name = placer__symbol_name(job, &aliases[i]);
		const struct hashmap_entry *entry =
			name ? hashmap__find(roots, (uintptr_t)name->text, 0) : NULL;

		if (entry && found && entry->ptr != found)
			return NULL;
		if (entry)
			found = entry->ptr;
	}
	return found;
}

/* A twin whose source has other blocks cannot use the counts of these; it gets only the calls. */
static int copy_entry(struct profile *profile, struct profile_func *copy,
		      const struct profile_func *root)
{
	struct profile_line *line = profile__line(profile, copy,
						  (struct profile_loc){ ENTRY_PROBE, 0 });

	if (!line)
		return -ENOMEM;
	line->count = copy->head = root->head;
	return 0;
}

static int copy_to_alias(struct placer *job, const struct profile_func *root,
			 const struct elf_symbol *alias, const struct hashmap *checksums)
{
	const struct profile_name *name = placer__symbol_name(job, alias);
	const struct profile_merge once = { .weight = 1 };
	const struct hashmap_entry *checksum = NULL;
	struct profile_func *copy;

	if (!name)
		return -ENOMEM;
	if (checksums)
		checksum = hashmap__find(checksums, (uintptr_t)name->text, 0);
	if (name->text == root->name->text || (checksums && !checksum) ||
	    profile__find_func(job->profile, NULL, (struct profile_loc){}, name) ||
	    name__same_structor(name->text, root->name->text))
		return 0;
	copy = profile__func(job->profile, name);
	if (!copy)
		return -ENOMEM;
	if (!checksum || checksum->val == root->checksum)
		return profile__merge_func(job->profile, copy, root, &once) ? -ENOMEM : 0;
	copy->checksum = checksum->val;
	return copy_entry(job->profile, copy, root);
}

int aliases__undo_folding(struct placer *job, const struct hashmap *checksums)
{
	const struct binary *binary = job->binary;
	struct hashmap roots = {};
	int ret = 0;

	vec__for_each(&job->profile->funcs, func) {
		struct hashmap_entry *entry = hashmap__get(&roots, (uintptr_t)(*func)->name->text,
							   0);

		if (entry)
			entry->ptr = *func;
		else
			ret = -ENOMEM;
	}
	for (size_t i = 0, nr; !ret && i < binary->symbols.nr; i += nr) {
		const struct elf_symbol *aliases = &binary->symbols.v[i];
		const struct profile_func *root;

		nr = count_aliases(binary, aliases);
		if (nr == 1 || !placer__has_run(job, aliases) ||
		    aliases__is_hardening(binary, aliases))
			continue;
		root = shared_root(job, aliases, nr, &roots);
		for (size_t j = 0; root && !ret && j < nr; j++)
			ret = copy_to_alias(job, root, &aliases[j], checksums);
	}
	hashmap__exit(&roots);
	return ret;
}
