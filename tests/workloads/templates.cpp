// Nested inline templates, overloads, and a name too long for any screen. It is never run.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

using Index = std::map<std::string, std::vector<std::pair<std::string, long>>>;

namespace shapes
{

template <typename Table, typename Other>
__attribute__((noipa)) long tally(Table &table, Other &other)
{
	long sum = 0;

	for (auto &[name, entries] : table) {
		std::sort(entries.begin(), entries.end());
		for (const auto &entry : entries)
			sum += entry.second + other[name].size();
	}
	return sum;
}

__attribute__((noipa)) long area(int side)
{
	return side * side + rand();
}

__attribute__((noipa)) long area(double radius)
{
	return 3 * radius * radius + rand();
}

} // namespace shapes

int main(int argc, char **argv)
{
	Index index, other;

	for (int i = 0; i < argc; i++)
		index[argv[i]].emplace_back(argv[0], i);
	return shapes::tally(index, other) + shapes::area(argc) + shapes::area(0.5 * argc);
}
