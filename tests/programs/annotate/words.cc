// SPDX-License-Identifier: GPL-2.0
// Ordinary C++20: classes, lambdas, and the standard library's containers and algorithms.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <signal.h>
#include <string>
#include <unistd.h>
#include <unordered_map>
#include <vector>

namespace
{
struct Entry {
	Entry(std::string word, int count) : word(std::move(word)), count(count)
	{
		for (char letter : this->word)
			vowels += letter == 'a' || letter == 'e';
	}

	std::string word;
	int count, vowels = 0;
};

std::string next_word(unsigned long &state)
{
	std::string word;

	state = state * 6364136223846793005UL + 1;
	for (unsigned long i = 0; i <= state >> 62; i++)
		word += char('a' + (state >> (20 + 5 * i)) % 7);
	return word;
}
} // namespace

struct Score {
	virtual ~Score() = default;
	virtual int of(const Entry &entry) const = 0;
};

struct Repeats : Score {
	int of(const Entry &entry) const override
	{
		return std::ranges::adjacent_find(entry.word) != entry.word.end();
	}
};

struct Custom : Score {
	int of(const Entry &entry) const override
	{
		return rule(entry);
	}

	std::function<int(const Entry &)> rule = [](const Entry &entry) { return entry.vowels; };
};

size_t rank_words(unsigned long seed, int words, const std::vector<std::unique_ptr<Score>> &scores)
{
	std::unordered_map<std::string, int> counts;
	std::map<std::pair<int, size_t>, int> by_score;
	std::vector<Entry> ranked;

	while (words--)
		counts[next_word(seed)]++;
	for (const auto &[word, count] : counts)
		ranked.emplace_back(word, count);
	std::sort(ranked.begin(), ranked.end(), [](const Entry &a, const Entry &b) {
		return a.count != b.count ? a.count > b.count : a.word < b.word;
	});
	for (const Entry &entry : ranked) {
		int sum = 0;

		for (const auto &score : scores)
			sum += score->of(entry);
		by_score[{ sum, entry.word.size() }] += entry.count;
	}
	return by_score.size();
}

int main()
{
	std::vector<std::unique_ptr<Score>> scores;

	scores.push_back(std::make_unique<Repeats>());
	scores.push_back(std::make_unique<Custom>());
	raise(SIGURG);
	_exit(!rank_words(1, 120, scores));
}
