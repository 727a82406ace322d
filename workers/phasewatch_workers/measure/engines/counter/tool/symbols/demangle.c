/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The manglings for which Valgrind has no demangler. Each gives the name that the source has. */
#include "symbols/names.h"

static void put(Buffer *name, HChar letter) { append(&letter, 1, name); }

static Bool is_upper(HChar letter) { return letter >= 'A' && letter <= 'Z'; }

static Bool is_lower(HChar letter) { return letter >= 'a' && letter <= 'z'; }

/* Of two hexadecimal digits, or -1. */
static Int byte_at(const HChar *text) {
    static const HChar HEX[] = "0123456789abcdef";
    if (VG_(strspn)(text, HEX) < 2) return -1;
    return (VG_(strchr)(HEX, text[0]) - HEX) * 16 + (VG_(strchr)(HEX, text[1]) - HEX);
}

/* Compilers number their functions, and the numbers change with every edit. */
static Bool strip_number(Buffer *name, const HChar *separator) {
    SizeT length = name->length, separator_length = VG_(strlen)(separator);
    while (length && VG_(isdigit)(name->text[length - 1])) length--;
    if (length == name->length || length <= separator_length
        || !after_prefix(name->text + length - separator_length, separator))
        return False;
    cut(name, length - separator_length);
    return True;
}

/* camlDune__exe__Check.check_names_123. Versions differ in what follows the module: __, . or $. */
Bool demangle_ocaml(const HChar *symbol, Buffer *name) {
    const HChar *at = after_prefix(symbol, "caml");
    if (!at || !is_upper(*at)) return False;
    at = after_prefix(at, "Dune__exe__") ?: at;
    Bool is_in_module = True;
    for (cut(name, 0); *at; at++) {
        Bool is_pair = at[0] == '_' && at[1] == '_';
        if (is_in_module && (is_pair || *at == '.' || *at == '$')) {
            at += is_pair;
            is_in_module = is_upper(at[1]);
            put(name, '.');
        } else if (*at == '$' && byte_at(at + 1) >= 0) {
            put(name, byte_at(at + 1));
            at += 2;
        } else if (*at != '$') {
            put(name, *at);
        }
    }
    strip_number(name, "_");
    return True;
}

static void decode_haskell(const HChar *at, const HChar *end, Buffer *name) {
    static const HChar SMALL[] = "a&b|c^d$e=g>h#i.l<m-n!p+q'r\\s/t*u_v%zz";
    static const HChar LARGE[] = "L(R)M[N]C:ZZ";
    for (; at < end; at++) {
        const HChar *pair = *at == 'z' ? SMALL : *at == 'Z' ? LARGE : "";
        while (*pair && *pair != at[1]) pair += 2;
        put(name, *pair ? pair[1] : *at);
        at += *pair != '\0';
    }
}

/* [PACKAGE_]MODULE_NAME_info, each part in GHC's Z-encoding. */
Bool demangle_haskell(const HChar *symbol, Buffer *name) {
    const HChar *end = VG_(strrchr)(symbol, '_'), *parts[3] = {symbol};
    if (runtime != GHC || !end || (!is_named(end, "_info") && !is_named(end, "_slow")))
        return False;
    UInt count = 1;
    for (const HChar *at = symbol; at < end; at++)
        if (*at == '_' && count++ < COUNT_OF(parts)) parts[count - 1] = at + 1;
    if (count < 2 || count > 3 || !is_upper(*parts[count - 2]) || after_prefix(symbol, "stg_"))
        return False;
    const HChar *own = parts[count - 1];
    decode_haskell(parts[count - 2], own - 1, cut(name, 0));
    put(name, '.');
    /* $w marks a function's worker, and $s a copy of it for certain types. */
    while (own + 3 < end && (after_prefix(own, "zdw") || after_prefix(own, "zds"))) own += 3;
    decode_haskell(own, end, name);
    return True;
}

/* main.check__anon_1234 is an instance of a generic function. */
Bool demangle_zig(const HChar *symbol, Buffer *name) {
    assign(name, symbol);
    return strip_number(name, "__anon_");
}

/* A package's path has its last dots escaped, and .abi0 marks a function in assembly. */
void demangle_go(const HChar *symbol, Buffer *name) {
    cut(name, 0);
    for (const HChar *at = symbol; *at && VG_(strcmp)(at, ".abi0") != 0; at++) {
        Bool is_escape = *at == '%' && byte_at(at + 1) > ' ';
        put(name, is_escape ? byte_at(at + 1) : *at);
        at += 2 * is_escape;
    }
}

/* example.org/cc/syntax.(*Parser[go.shape.int]).parse becomes syntax.Parser.parse. */
void shorten_go(const HChar *name, Buffer *bare) {
    if (runtime != GO) return assign(bare, name);
    Int depth = 0;
    for (cut(bare, 0); *name; name++) {
        depth += *name == '[';
        if (depth == 0 && *name == '/') cut(bare, 0);
        else if (depth == 0 && !VG_(strchr)("(*)", *name)) put(bare, *name);
        depth -= *name == ']';
    }
}

/* The first `text` outside angle brackets, or else the bracket that closes, or the name's end. */
static const HChar *find_outside_brackets(const HChar *at, const HChar *text) {
    for (Int depth = 0; *at && !(depth == 0 && text && after_prefix(at, text)); at++) {
        if (after_prefix(at, "->")) at++;
        else if (*at == '<') depth++;
        else if (*at == '>' && --depth < 0) break;
    }
    return at;
}

static void put_rust_path(const HChar *at, const HChar *end, Buffer *name) {
    while (at < end) {
        if (after_prefix(at, "::<")) {
            at += 2;
        } else if (*at == '<') {
            at = find_outside_brackets(at + 1, NULL) + 1;
        } else if (after_prefix(at, "{closure#")) {
            append("{{closure}}", sizeof "{{closure}}" - 1, name);
            at += VG_(strcspn)(at, "}") + 1;
        } else {
            put(name, *at++);
        }
    }
}

/* A method goes by its type, without generic arguments. So all of these become cc::Lexer::next:
 * <cc::Lexer<u8>>::next::<i32>, <cc::Lexer as Iterator>::next, cc::Lexer<T>::next and
 * cc::tokens::<impl Iterator for cc::Lexer>::next. */
void shorten_rust(const HChar *name, Buffer *bare) {
    const HChar *type = NULL, *rest = name, *end = name + VG_(strlen)(name);
    if (*name == '<') type = name + 1;
    else if ((type = VG_(strstr)(name, "::<impl "))) type += sizeof "::<impl " - 1;
    cut(bare, 0);
    if (type) {
        rest = find_outside_brackets(type, NULL);
        type = after_prefix(find_outside_brackets(type, " for "), " for ") ?: type;
        type = after_prefix(type, "&mut ") ?: after_prefix(type, "&") ?: type;
        type = after_prefix(type, "dyn ") ?: type;
        put_rust_path(type, find_outside_brackets(type, " as "), bare);
        /* Such as `str`, a tuple or any `T`: only the trait or the module tells whose it is. */
        if (!*rest++ || !VG_(strstr)(bare->text, "::") || VG_(strchr)("([*", *bare->text))
            return assign(bare, name);
    }
    put_rust_path(rest, end, bare);
}

/* Swift spells out a word once, and then refers to it by a letter. */
typedef struct {
    const HChar *at;
    struct {
        const HChar *text;
        SizeT length;
    } words[26];
    UInt word_count;
} SwiftReader;

static Bool read_swift_text(SwiftReader *reader, Buffer *name) {
    HChar *text;
    if (!VG_(isdigit)(*reader->at)) return False;
    ULong length = VG_(strtoull10)(reader->at, &text);
    if (length == 0 || length > VG_(strlen)(text)) return False;
    append(text, length, name);
    const HChar *word = NULL;
    for (const HChar *at = text; at <= text + length; at++) {
        Bool is_last = at == text + length;
        if (word && (is_last || *at == '_' || (is_upper(*at) && !is_upper(at[-1])))) {
            if (at - word > 1 && reader->word_count < COUNT_OF(reader->words)) {
                reader->words[reader->word_count].text = word;
                reader->words[reader->word_count++].length = at - word;
            }
            word = NULL;
        }
        if (!word && !is_last && *at != '_' && !VG_(isdigit)(*at)) word = at;
    }
    reader->at = text + length;
    return True;
}

/* After a 0, letters stand for words. The last of them is a capital. */
static Bool read_swift_identifier(SwiftReader *reader, Buffer *name) {
    Bool has_words = *reader->at == '0';
    reader->at += has_words;
    do {
        for (; has_words && (is_lower(*reader->at) || is_upper(*reader->at)); reader->at++) {
            has_words = is_lower(*reader->at);
            UInt index = *reader->at - (has_words ? 'a' : 'A');
            if (index >= reader->word_count) return False;
            append(reader->words[index].text, reader->words[index].length, name);
        }
        if (*reader->at == '0') return reader->at++, !has_words;
        if (!read_swift_text(reader, name)) return False;
    } while (has_words);
    return True;
}

/* $s, a module, the classes, structures and enumerations within it, and a function or a property.
 * Extensions, operators and initialisers keep their symbols. */
Bool demangle_swift(const HChar *symbol, Buffer *name) {
    SwiftReader reader = {after_prefix(symbol, "$s")};
    if (!reader.at || !read_swift_identifier(&reader, cut(name, 0))) return False;
    do {
        put(name, '.');
        if (!read_swift_identifier(&reader, name)) return False;
    } while (*reader.at && VG_(strchr)("CVO", *reader.at) && reader.at++);
    HChar last = symbol[VG_(strlen)(symbol) - 1];
    return *reader.at != 'E' && *reader.at != 'o' && last != 'C' && last != 'c';
}
