#include "known.h"

struct Parser {
    __attribute__((noipa)) void parse(int) {}
    __attribute__((noipa)) void parse(const char *) const {}
    __attribute__((noipa)) int operator[](int index) { return index; }
};
template <typename T> __attribute__((noipa)) T fold(T value) { return value; }

// Symbols as optimisers and rustc spell them. Each function runs 1 instruction.
#define NAMED(function, symbol) \
    void function() __asm__(symbol); \
    ASSEMBLY(symbol, "ret")
NAMED(part, "emit_program.part.0");
NAMED(twice_cloned, "emit_program.constprop.0.isra.0");
NAMED(cold, "emit_program.cold");
NAMED(thin_lto, "_Z5lowerv.llvm.8812734");
NAMED(old_rust, "_ZN11rustc_parse6parser5parse17h0123456789abcdefE.llvm.42");
NAMED(new_rust, "_RNvNtCs1234_7mycrate3foo3bar");
NAMED(aliased, "first_name");
__asm__(".globl second_name; .type second_name, @function; .set second_name, first_name");

int main() {
    Parser parser;
    parser.parse(1), parser.parse(""), parser[0], fold(1);
    part(), twice_cloned(), cold(), thin_lto(), old_rust(), new_rust(), aliased();
}
