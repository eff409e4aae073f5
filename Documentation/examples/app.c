// SPDX-License-Identifier: GPL-2.0
/*
 * app [RECORDS]: runs made-up log records through a table of rules. Which rules
 * are used, and which way they go, only shows at run time: that is what a profile
 * tells the compiler.
 */
#include <stdio.h>
#include <stdlib.h>

struct record {
	unsigned int status, size, hour, client;
};

struct rule {
	unsigned int (*score)(const struct rule *rule, const struct record *record);
	unsigned int limit, weight;
};

static unsigned int score_size(const struct rule *rule, const struct record *record)
{
	if (record->status >= 500)
		return rule->weight * (record->size % (rule->limit + 1));
	return record->size > rule->limit ? rule->weight : 0;
}

static unsigned int score_night(const struct rule *rule, const struct record *record)
{
	if (record->hour < rule->limit)
		return rule->weight;
	return 0;
}

static void make_record(struct record *record, unsigned long long *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	record->status = *state >> 56 ? 200 : 503;
	record->size = *state >> 40 & 0xffff;
	record->hour = (*state >> 24 & 0xffff) % 24;
	record->client = *state >> 16 & 0xff;
}

static unsigned int score(const struct rule *rules, int nr, const struct record *record)
{
	unsigned int sum = 0;

	for (int i = 0; i < nr; i++)
		sum += rules[i].score(&rules[i], record);
	return sum;
}

struct rule rules[32];

int main(int argc, char **argv)
{
	long records = argc > 1 ? atol(argv[1]) : 15000000;
	unsigned long long state = 1, by_client[256] = { 0 };
	int nr = sizeof(rules) / sizeof(rules[0]), worst = 0;

	for (int i = 0; i < nr; i++)
		rules[i] = (struct rule){ i ? score_size : score_night, 6 + 2000 * i, 1 + i % 3 };
	for (long i = 0; i < records; i++) {
		struct record record;

		make_record(&record, &state);
		by_client[record.client] += score(rules, nr, &record);
	}
	for (int i = 0; i < 256; i++)
		if (by_client[i] > by_client[worst])
			worst = i;
	printf("client %d scores %llu\n", worst, by_client[worst]);
	return 0;
}
