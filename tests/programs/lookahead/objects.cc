// SPDX-License-Identifier: GPL-2.0
// objects virtual|throw: runs until it is killed.
#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Shape {
	virtual ~Shape() = default;
	virtual unsigned area(unsigned scale) const = 0;
};

template <unsigned N> struct Polygon : Shape {
	unsigned area(unsigned scale) const override
	{
		return scale % N ? scale * N : scale / N;
	}
};

static __attribute__((noinline)) unsigned descend(unsigned depth, bool fail)
{
	std::string name(20 + depth, 'x');

	if (!depth && fail)
		throw std::runtime_error(name);
	return depth ? descend(depth - 1, fail) + name.size() : 0;
}

int main(int argc, char **argv)
{
	bool throws = argc > 1 && !strcmp(argv[1], "throw");
	std::vector<std::shared_ptr<Shape>> shapes = { std::make_shared<Polygon<3>>(),
						       std::make_shared<Polygon<4>>(),
						       std::make_shared<Polygon<7>>() };
	std::map<unsigned, unsigned> counts;

	for (unsigned state = 1;; state = state * 1103515245 + 12345) {
		try {
			counts[shapes[(state >> 16) % 3]->area(state >> 8) % 500] +=
				descend(state >> 30, throws);
		} catch (const std::exception &error) {
			counts.erase(strlen(error.what()));
		}
	}
}
