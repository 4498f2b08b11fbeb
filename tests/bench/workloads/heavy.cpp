// Work for a compiler. It is never run: `g++ -O2 -c heavy.cpp` spends seconds on these templates,
// in deep and varied stacks of C++ functions.
#include <algorithm>
#include <istream>
#include <regex>
#include <string>
#include <unordered_map>
#include <variant>

using Value = std::variant<long, double, std::string>;

static Value parse_value(const std::string &text)
{
	if (std::regex_match(text, std::regex("-?[0-9]+")))
		return std::stol(text);
	if (std::count(text.begin(), text.end(), '.') == 1)
		return std::stod(text);
	return text;
}

std::unordered_map<std::string, Value> parse_settings(std::istream &in)
{
	const std::regex setting(R"((\w+) *= *(.*))");
	std::unordered_map<std::string, Value> settings;
	std::smatch match;

	for (std::string line; std::getline(in, line);)
		if (std::regex_match(line, match, setting))
			settings[match[1]] = parse_value(match[2]);
	return settings;
}
