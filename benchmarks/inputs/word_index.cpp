// Ordinary C++ for the benchmarks to compile: an index of the words on standard input.
#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>

int main() {
    std::map<std::string, std::vector<int>> places;
    int position = 0;
    for (std::string word; std::cin >> word;) places[word].push_back(position++);

    std::vector<std::pair<std::size_t, std::string>> by_use;
    for (const auto &[word, found] : places) by_use.emplace_back(found.size(), word);
    std::sort(by_use.rbegin(), by_use.rend());
    for (const auto &[uses, word] : by_use) std::cout << uses << ' ' << word << '\n';
}
