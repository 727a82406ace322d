// Ordinary C++ for the benchmarks to compile: a calculator with variables, a line at a time.
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

struct Expression;
using Operand = std::unique_ptr<Expression>;
struct Operation {
    std::string sign;
    Operand left, right;
};
struct Expression {
    std::variant<double, std::string, Operation> form;
};

static const std::map<std::string, std::function<double(double, double)>> OPERATORS = {
    {"+", std::plus<>()}, {"-", std::minus<>()}, {"*", std::multiplies<>()}, {"/", std::divides<>()},
};

static Operand parse(std::istream &words) {
    std::string word;
    if (!(words >> word)) throw std::runtime_error("an operand is missing");
    if (OPERATORS.count(word)) return Operand(new Expression{Operation{word, parse(words), parse(words)}});
    if (std::isdigit(word[0])) return Operand(new Expression{std::stod(word)});
    return Operand(new Expression{word});
}

struct Evaluator {
    std::unordered_map<std::string, double> variables;
    double operator()(double number) const { return number; }
    double operator()(const std::string &name) const { return variables.at(name); }
    double operator()(const Operation &it) const {
        return OPERATORS.at(it.sign)(std::visit(*this, it.left->form), std::visit(*this, it.right->form));
    }
};

int main() {
    Evaluator evaluator;
    for (std::string line, name; std::getline(std::cin, line);) {
        std::istringstream words(line);
        try {
            if (words >> name) evaluator.variables[name] = std::visit(evaluator, parse(words)->form);
        } catch (const std::exception &error) {
            std::cerr << name << ": " << error.what() << '\n';
        }
    }
    std::vector<std::pair<std::string, double>> all(evaluator.variables.begin(), evaluator.variables.end());
    std::sort(all.begin(), all.end());
    for (const auto &[name, value] : all) std::cout << name << " = " << value << '\n';
}
