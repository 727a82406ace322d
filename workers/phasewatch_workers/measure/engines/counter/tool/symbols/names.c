/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a linker's symbol to the name that a person would write, and globs on those names. */
#include "symbols/names.h"

/* Valgrind's core holds libiberty's demanglers, but installs no header for them. */
typedef void (*Sink)(const HChar *text, SizeT length, void *buffer);
extern Int cplus_demangle_v3_callback(const HChar *symbol, Int flags, Sink sink, void *buffer);
extern Int rust_demangle_callback(const HChar *symbol, Int flags, Sink sink, void *buffer);
extern HChar *dlang_demangle(const HChar *symbol, Int flags);
extern void VG_(arena_free)(Int arena, void *block);
enum { WITH_PARAMETERS = 1 << 0, WITH_QUALIFIERS = 1 << 1, NO_RECURSION_LIMIT = 1 << 18 };
enum { DEMANGLER_ARENA = 3 };

typedef enum { SAME_FUNCTION, RESHAPED, COLD_PART } SuffixKind;

static const struct {
    const HChar *text;
    SuffixKind kind;
} SUFFIXES[] = {
    {".cold", COLD_PART},         {".part", RESHAPED},          {".isra", RESHAPED},
    {".constprop", RESHAPED},     {".specialized", RESHAPED},   {".llvm", SAME_FUNCTION},
    {".lto_priv", SAME_FUNCTION}, {".__uniq", SAME_FUNCTION},   {".localalias", SAME_FUNCTION},
};

/* Takes off one `.123` or one known `.word`. */
static Bool strip_suffix(Buffer *symbol, Name *name) {
    const HChar *suffix = VG_(strrchr)(symbol->text, '.');
    if (!suffix || suffix == symbol->text) return False;
    Bool known = suffix[1] && suffix[1 + VG_(strspn)(suffix + 1, "0123456789")] == '\0';
    for (UInt i = 0; !known && i < COUNT_OF(SUFFIXES); i++) {
        if (VG_(strcmp)(suffix, SUFFIXES[i].text) != 0) continue;
        known = True;
        name->is_cold_part |= SUFFIXES[i].kind == COLD_PART;
        name->is_reshaped |= SUFFIXES[i].kind == RESHAPED;
    }
    if (known) cut(symbol, suffix - symbol->text);
    return known;
}

static void strip_parameters(Buffer *name) {
    const HChar *close = VG_(strrchr)(name->text, ')');
    if (!close || VG_(strchr)(close, '.')) return;
    Int depth = 0;
    for (const HChar *at = close; at > name->text; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth > 0) continue;
        cut(name, at - name->text);
        return;
    }
}

static Bool demangle_rust(const HChar *symbol, Buffer *full, Buffer *bare) {
    if (!rust_demangle_callback(symbol, 0, append, cut(full, 0))) return False;
    shorten_rust(full->text, bare);
    return True;
}

static Bool demangle_cxx(const HChar *symbol, Buffer *full, Buffer *bare) {
    Int flags = WITH_QUALIFIERS | NO_RECURSION_LIMIT;
    return cplus_demangle_v3_callback(symbol, flags | WITH_PARAMETERS, append, cut(full, 0))
           && cplus_demangle_v3_callback(symbol, flags, append, cut(bare, 0));
}

static Bool demangle_d(const HChar *symbol, Buffer *full, Buffer *bare) {
    HChar *text = dlang_demangle(symbol, WITH_PARAMETERS);
    if (!text) return False;
    assign(full, text);
    assign(bare, text);
    strip_parameters(bare);
    VG_(arena_free)(DEMANGLER_ARENA, text);
    return True;
}

/* A report has one name a line. */
static const HChar *on_one_line(Buffer *name) {
    for (HChar *at = name->text; *at; at++)
        if ((UChar)*at < ' ') *at = '?';
    return name->text;
}

Name name_of_symbol(const HChar *symbol) {
    static Buffer plain, full, bare;
    Name name = {0};
    assign(&plain, symbol);
    const HChar *version = VG_(strchr)(plain.text + 1, '@');
    if (version && version < plain.text + plain.length) cut(&plain, version - plain.text);
    while (strip_suffix(&plain, &name)) {}
    /* Rust goes first: its older symbols are also valid C++ ones, with a hash at the end. */
    if (!demangle_rust(plain.text, &full, &bare) && !demangle_cxx(plain.text, &full, &bare)
        && !demangle_d(plain.text, &full, &bare)) {
        name.linked = plain.text;
        name.is_haskell = demangle_haskell(plain.text, &full);
        if (!name.is_haskell && !demangle_ocaml(plain.text, &full)
            && !demangle_swift(plain.text, &full) && !demangle_zig(plain.text, &full))
            demangle_go(plain.text, &full);
        shorten_go(full.text, &bare);
    }
    name.full = on_one_line(&full);
    name.bare = on_one_line(&bare);
    return name;
}

Name name_of_code_before(const HChar *haskell_symbol) {
    static Buffer text;
    Name name = name_of_symbol(haskell_symbol);
    assign(&text, name.full);
    append(" (local code before it)", sizeof " (local code before it)" - 1, &text);
    return (Name){text.text, name.bare};
}

/* Only the last star is ever retried, so no glob takes exponential time. */
static Bool glob_matches(const HChar *glob, const HChar *text) {
    const HChar *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*glob == '*') {
            after_star = ++glob;
            retry = text;
        } else if (*glob == '?' || *glob == *text) {
            glob++;
            text++;
        } else if (after_star) {
            glob = after_star;
            text = ++retry;
        } else {
            return False;
        }
    }
    while (*glob == '*') glob++;
    return *glob == '\0';
}

Bool name_matches(const Name *name, const HChar *glob) {
    return glob_matches(glob, name->bare) || glob_matches(glob, name->full)
           || (name->linked && glob_matches(glob, name->linked));
}

/* As FILE:NAME does, with a colon that is not half of `::`. */
Bool glob_names_file(const HChar *glob) {
    for (const HChar *at = glob; *at; at++)
        if (*at == ':' && at > glob && at[-1] != ':' && at[1] != ':') return True;
    return False;
}

Bool glob_is_whole_file(const HChar *glob) {
    const HChar *colon = VG_(strrchr)(glob, ':');
    return colon && colon > glob && colon[-1] != ':' && VG_(strcmp)(colon, ":*") == 0;
}

Bool name_matches_in_file(const Name *name, const HChar *glob) {
    static Buffer placed;
    if (!name->source || !glob_names_file(glob)) return False;
    assign(&placed, name->source);
    append(":", 1, &placed);
    append(name->bare, VG_(strlen)(name->bare), &placed);
    return glob_matches(glob, placed.text);
}
