// SPDX-License-Identifier: GPL-2.0
/* query train|ref: make documents, print them, parse them again and query them. */
#include <cstdio>
#include <random>
#include <sstream>
#include "pugixml.hpp"

static std::minstd_rand pick;

static void grow(pugi::xml_node parent, int depth)
{
	static const char *const names[] = { "part", "item", "note", "list", "entry" };
	static const char *const texts[] = { "plain words in a row", "a < b & c", "17", "x" };

	for (unsigned int left = 1 + pick() % 6; left; left--) {
		pugi::xml_node node = parent.append_child(names[pick() % 5]);

		node.append_attribute("id") = unsigned(pick() % 1000);
		if (pick() % 3 == 0)
			node.append_attribute("kind") = names[pick() % 5];
		if (depth && pick() % 4)
			grow(node, depth - 1);
		else
			node.text() = texts[pick() % 4];
	}
}

int main(int argc, char **argv)
{
	static const char *const queries[] = {
		"count(//item[@kind = 'note'])",
		"count(//list/entry[contains(., 'words')])",
		"count(//part[note and not(@kind)]/ancestor::list)",
		"count(//*[starts-with(@id, '1')]/following-sibling::*[1])",
		"string-length(normalize-space(/))",
	};
	bool ref = argc > 1 && std::string(argv[1]) == "ref";
	size_t bytes = 0;
	double sum = 0;

	pick.seed(ref ? 977 : 13);
	while (bytes < 70000000) {
		pugi::xml_document made, parsed;
		std::ostringstream text;

		grow(made.append_child("root"), ref ? 6 : 5);
		made.save(text);
		parsed.load_string(text.str().c_str());
		for (const char *query : queries)
			sum += pugi::xpath_query(query).evaluate_number(parsed);
		bytes += text.str().size();
	}
	std::printf("%zu bytes, %.0f\n", bytes, sum);
}
