/* Functions under the symbols that other compilers give theirs. */
#define SYMBOLS(X) \
    X(a, "camlCheck__check_names_123") \
    X(b, "camlDune__exe__Parse.parse_file_45") \
    X(c, "camlLib__Emit$emit_all_6") \
    X(d, "camlOps.$2b$2b_270") \
    X(e, "$s4main10checkNamesyyF") \
    X(f, "$s6Syntax6ParserV5parse4fileSiSS_tF") \
    X(g, "$s8Compiler11TypeCheckerC05checkB0yyF") \
    X(h, "sema.analyse__anon_1234")

#define DEFINE(name, symbol) \
    __asm__(".type \"" symbol "\", @function; \"" symbol "\": " #name "_alias: ret; .size \"" symbol "\", 1"); \
    void name##_alias(void);
#define CALL(name, symbol) name##_alias();

SYMBOLS(DEFINE)
int main(void) { SYMBOLS(CALL) }
