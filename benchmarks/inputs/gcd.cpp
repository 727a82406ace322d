// A short compile for the benchmarks: one small header and one loop.
#include <cstdio>

template <typename Number> Number gcd(Number a, Number b) { return b ? gcd(b, a % b) : a; }

int main() {
    for (long a, b; std::scanf("%ld %ld", &a, &b) == 2;) std::printf("%ld\n", gcd(a, b));
}
