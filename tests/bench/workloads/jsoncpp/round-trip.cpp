// SPDX-License-Identifier: GPL-2.0
// Makes documents, then writes, parses and compares them. "train" and "ref" differ in seed and shape.
#include <cstdio>
#include <memory>
#include <string>
#include <json/json.h>

static unsigned int state, width;

static unsigned int pick(unsigned int range)
{
	state = state * 1103515245 + 12345;
	return (state >> 12) % range;
}

static std::string word()
{
	std::string text;

	for (unsigned int left = 3 + pick(18); left; left--)
		text += pick(60) ? char('a' + pick(26)) : '\n';
	return text;
}

static Json::Value make(int depth)
{
	Json::Value value;

	switch (depth < 2 ? pick(2) : depth > 4 ? 2 + pick(4) : pick(6)) {
	case 0:
		for (unsigned int left = 1 + pick(width); left; left--)
			value[word()] = make(depth + 1);
		return value;
	case 1:
		for (unsigned int left = 1 + pick(width); left; left--)
			value.append(make(depth + 1));
		return value;
	case 2:
		return pick(2) == 1;
	case 3:
		return pick(1000000);
	default:
		return word();
	}
}

int main(int argc, char **argv)
{
	bool ref = argc > 1 && std::string(argv[1]) == "ref";
	std::unique_ptr<Json::CharReader> reader(Json::CharReaderBuilder().newCharReader());
	Json::StreamWriterBuilder writer;
	size_t bytes = 0, equal = 0;

	state = ref ? 977 : 13;
	width = ref ? 10 : 8;
	while (bytes < 15000000) {
		Json::Value made = make(0), parsed;
		std::string text, errors;

		writer["indentation"] = pick(2) ? "\t" : "";
		text = Json::writeString(writer, made);
		for (int pass = 0; pass < 3; pass++)
			reader->parse(text.data(), text.data() + text.size(), &parsed, &errors);
		equal += Json::writeString(writer, parsed) == text;
		bytes += text.size();
	}
	std::printf("%zu bytes, %zu documents came back equal\n", bytes, equal);
}
