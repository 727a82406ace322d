#include <atomic>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <vector>

constexpr int RECHECKS = 0;

struct Statement { std::string name, left, right; };
using Program = std::vector<Statement>;

[[gnu::noinline]] Program parse_program(std::istream &file) {
    Program program;
    std::string sign;
    for (Statement each; file >> each.name >> sign >> each.left >> sign >> each.right;)
        program.push_back(each);
    return program;
}

[[gnu::noinline]] int check_names(const Program &program) {
    std::unordered_set<std::string> known;
    int unknown = 0;
    for (auto &each : program) {
        unknown += !known.count(each.left) + !known.count(each.right);
        known.insert(each.name);
    }
    for (int i = 0; i < RECHECKS; i++) unknown += !known.count(program[i % program.size()].name);
    return unknown;
}

// The threads race for the statements, as those of a real back end do for its functions.
void emit(const Program &program) {
    std::vector<std::string> lines(program.size());
    std::atomic<size_t> next = 0;
    std::mutex lock;
    std::vector<std::thread> workers;
    for (int i = 0; i < 4; i++)
        workers.emplace_back([&] {
            for (size_t n; (n = next++) < program.size();) {
                std::lock_guard held(lock);
                lines[n] = "add " + program[n].name + ", " + program[n].left + ", " + program[n].right;
            }
        });
    for (auto &worker : workers) worker.join();
    for (auto &line : lines) std::cout << line << '\n';
}

int main(int argc, char **argv) {
    std::ifstream file(argv[1]);
    Program program = parse_program(file);
    std::cout << "; " << check_names(program) << " unknown\n";
    (void)std::filesystem::exists("/proc/phasewatch/emit");
    emit(program);
}
