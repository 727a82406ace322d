/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading function symbols from an ELF file, which may be damaged or hostile.
 * Valgrind's own reader also loads line numbers and unwind tables, which cost more than they
 * give here, and some versions give up on newer DWARF. */
#include "symbols/symbols.h"

#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"

#include <elf.h>

#define MAX_TABLE_BYTES (1ULL << 30)

typedef struct {
    Int descriptor;
    ULong size_bytes;
    Elf64_Ehdr header;
    Elf64_Shdr *sections;
    UInt section_count;
} File;

/* The result ends in an extra zero, so every string in it ends. */
static void *read_range(const File *file, ULong offset, ULong size_bytes) {
    if (offset > file->size_bytes || size_bytes > file->size_bytes - offset
        || size_bytes > MAX_TABLE_BYTES || VG_(lseek)(file->descriptor, offset, VKI_SEEK_SET) < 0)
        return NULL;
    HChar *bytes = VG_(malloc)("counter.elf", size_bytes + 1);
    bytes[size_bytes] = '\0';
    if (VG_(read)(file->descriptor, bytes, size_bytes) == (Int)size_bytes) return bytes;
    VG_(free)(bytes);
    return NULL;
}

static void *read_section(const File *file, const Elf64_Shdr *section) {
    return read_range(file, section->sh_offset, section->sh_size);
}

static void release(void *bytes) {
    if (bytes) VG_(free)(bytes);
}

static void close_file(File *file) {
    release(file->sections);
    VG_(close)(file->descriptor);
}

static Bool open_file(const HChar *path, File *file) {
    *file = (File){.descriptor = VG_(fd_open)(path, VKI_O_RDONLY | VKI_O_NONBLOCK, 0)};
    if (file->descriptor < 0) return False;
    struct vg_stat status;
    Elf64_Ehdr *header = &file->header;
    if (VG_(fstat)(file->descriptor, &status) != 0
        || VG_(read)(file->descriptor, header, sizeof *header) != sizeof *header
        || VG_(memcmp)(header->e_ident, ELFMAG, SELFMAG) != 0
        || header->e_ident[EI_CLASS] != ELFCLASS64) {
        close_file(file);
        return False;
    }
    file->size_bytes = status.size;
    file->sections = read_range(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
    file->section_count = file->sections ? header->e_shnum : 0;
    return True;
}

static const Elf64_Shdr *find_section(const File *file, const HChar *name) {
    if (file->header.e_shstrndx >= file->section_count) return NULL;
    const Elf64_Shdr *table = &file->sections[file->header.e_shstrndx], *found = NULL;
    HChar *names = read_section(file, table);
    for (UInt i = 0; names && !found && i < file->section_count; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        if (section->sh_name < table->sh_size && VG_(strcmp)(names + section->sh_name, name) == 0)
            found = section;
    }
    release(names);
    return found;
}

static void read_segments(const File *file, Elf *elf) {
    UInt count = file->header.e_phnum;
    Elf64_Phdr *headers = read_range(file, file->header.e_phoff, count * sizeof(Elf64_Phdr));
    if (!headers) return;
    elf->segments = VG_(malloc)("counter.segments", (count + 1) * sizeof(CodeSegment));
    for (const Elf64_Phdr *header = headers; header < headers + count; header++)
        if (header->p_type == PT_LOAD && (header->p_flags & PF_X))
            elf->segments[elf->segment_count++] =
                (CodeSegment){header->p_offset, header->p_filesz, header->p_vaddr};
    VG_(free)(headers);
}

static Int compare_starts(const void *left, const void *right) {
    Addr a = ((const Symbol *)left)->start, b = ((const Symbol *)right)->start;
    return (a > b) - (a < b);
}

static void keep_functions(const File *file, const Elf64_Sym *entries, ULong count,
                           ULong names_bytes, Elf *elf) {
    elf->symbols = VG_(malloc)("counter.symbols", (count + 1) * sizeof(Symbol));
    for (const Elf64_Sym *entry = entries; entry < entries + count; entry++) {
        if (entry->st_name >= names_bytes || elf->names[entry->st_name] == '\0') continue;
        UInt type = ELF64_ST_TYPE(entry->st_info);
        if (type == STT_FUNC && !elf->runtime)
            elf->runtime = runtime_with_symbol(elf->names + entry->st_name);
        if (entry->st_shndx == SHN_UNDEF || entry->st_shndx >= file->section_count) continue;
        const Elf64_Shdr *section = &file->sections[entry->st_shndx];
        /* GHC calls some of its code data, and leaves much of it without a symbol. */
        Bool is_ghc = elf->runtime == GHC || runtime == GHC;
        Bool is_in_code = section->sh_flags & SHF_EXECINSTR;
        if (type != STT_FUNC && !(is_ghc && type == STT_OBJECT && is_in_code)) continue;
        /* Assembly often gives no size. Such a function ends with its section, or at the next. */
        ULong rest_bytes = is_ghc ? 1 : section->sh_addr + section->sh_size - entry->st_value;
        ULong size_bytes = entry->st_size ?: rest_bytes;
        elf->symbols[elf->symbol_count++] =
            (Symbol){entry->st_value, size_bytes, entry->st_name, NULL};
    }
    VG_(ssort)(elf->symbols, elf->symbol_count, sizeof(Symbol), compare_starts);
}

static Bool read_symbols(const File *file, UInt table_type, Elf *elf) {
    for (UInt i = 0; i < file->section_count; i++) {
        const Elf64_Shdr *table = &file->sections[i];
        if (table->sh_type != table_type || table->sh_link >= file->section_count) continue;
        const Elf64_Shdr *names = &file->sections[table->sh_link];
        Elf64_Sym *entries = read_section(file, table);
        if (!entries) return False;
        elf->names = read_section(file, names);
        if (elf->names)
            keep_functions(file, entries, table->sh_size / sizeof *entries, names->sh_size, elf);
        VG_(free)(entries);
        return elf->names != NULL;
    }
    return False;
}

/* Distributions ship a stripped file's symbols apart, named by its build id. */
static Bool read_detached_symbols(const File *file, Elf *elf) {
    enum { ID_OFFSET = sizeof(Elf64_Nhdr) + sizeof "GNU", MAX_ID_BYTES = 64 };
    const Elf64_Shdr *section = find_section(file, ".note.gnu.build-id");
    if (!section || section->sh_size < ID_OFFSET + 2 || section->sh_size > ID_OFFSET + MAX_ID_BYTES)
        return False;
    UChar *note = read_section(file, section);
    if (!note) return False;
    HChar path[64 + 2 * MAX_ID_BYTES], *end = path;
    end += VG_(sprintf)(end, "/usr/lib/debug/.build-id/%02x/", (UInt)note[ID_OFFSET]);
    for (UInt i = ID_OFFSET + 1; i < section->sh_size; i++)
        end += VG_(sprintf)(end, "%02x", (UInt)note[i]);
    VG_(strcpy)(end, ".debug");
    VG_(free)(note);

    File detached;
    if (!open_file(path, &detached)) return False;
    Bool found = read_symbols(&detached, SHT_SYMTAB, elf);
    close_file(&detached);
    return found;
}

/* Go keeps a table of its functions for its stack traces, which stripping leaves alone. */
static void read_go_table(const File *file, Elf *elf) {
    typedef struct {
        UInt magic, sizes;
        ULong function_count, file_count, text_start, names, units, files, tables, functions;
    } Header;
    enum { GO_1_18 = 0xFFFFFFF0, GO_1_20 = 0xFFFFFFF1 };
    const Elf64_Shdr *text = find_section(file, ".text");
    const Elf64_Shdr *section = find_section(file, ".gopclntab");
    section = section ?: find_section(file, ".data.rel.ro.gopclntab");
    if (!text || !section || section->sh_size < sizeof(Header)) return;
    ULong size_bytes = elf->symbol_count ? sizeof(Header) : section->sh_size;
    HChar *table = read_range(file, section->sh_offset, size_bytes);
    const Header *header = (const Header *)table;
    elf->is_recent_go = table && (header->magic == GO_1_18 || header->magic == GO_1_20);
    if (!elf->is_recent_go || elf->symbol_count || header->functions >= size_bytes
        || header->function_count >= (size_bytes - header->functions) / (2 * sizeof(UInt)))
        return release(table);
    /* Since Go 1.26 the start is left out. Only Go's own linker puts nothing before it. */
    if (!header->text_start && find_section(file, ".init")) return release(table);
    /* Pairs of offsets: of the code, and of a record whose second word is that of the name. */
    const UInt *pair = (const UInt *)(table + header->functions);
    elf->names = table;
    elf->symbols = VG_(malloc)("counter.symbols", (header->function_count + 1) * sizeof(Symbol));
    for (ULong i = 0; i < header->function_count; i++, pair += 2) {
        ULong record = header->functions + pair[1];
        if (record + 2 * sizeof(UInt) > size_bytes) continue;
        ULong name = header->names + ((const UInt *)(table + record))[1];
        Addr start = (header->text_start ?: text->sh_addr) + pair[0];
        if (name < size_bytes && table[name])
            elf->symbols[elf->symbol_count++] = (Symbol){start, pair[2] - pair[0], name, NULL};
    }
    VG_(ssort)(elf->symbols, elf->symbol_count, sizeof(Symbol), compare_starts);
}

/* 0 if no number follows the text, and -1 if the section lacks it. */
static Long number_after(const File *file, const HChar *section_name, const HChar *prefix) {
    const Elf64_Shdr *section = find_section(file, section_name);
    HChar *texts = section ? read_section(file, section) : NULL;
    const HChar *rest = NULL;
    for (ULong at = 0; texts && !rest && at < section->sh_size; at++)
        rest = texts[at] == *prefix ? after_prefix(texts + at, prefix) : NULL;
    Long number = !rest ? -1 : VG_(isdigit)(*rest) ? VG_(strtoll10)(rest, NULL) : 0;
    release(texts);
    return number;
}

static Bool has_text(const File *file, const HChar *section_name, const HChar *prefix) {
    return number_after(file, section_name, prefix) >= 0;
}

/* V8 has had this variable for about as long. A Node that is a library has its version's number. */
static Bool knows_maglev(const File *file) {
    enum { NODE_20 = 115 };
    return has_text(file, ".dynstr", "_ZN2v88internal8v8_flagsE")
           || number_after(file, ".dynstr", "libnode.so.") >= NODE_20;
}

/* Of several with that name, the largest. */
static Addr address_in(const File *file, const HChar *table_name, const HChar *texts_name,
                       const HChar *symbol) {
    const Elf64_Shdr *table = find_section(file, table_name), *texts = find_section(file, texts_name);
    Elf64_Sym *entries = table ? read_section(file, table) : NULL, found = {0};
    HChar *names = texts ? read_section(file, texts) : NULL;
    for (ULong i = 0; entries && names && i < table->sh_size / sizeof *entries; i++)
        if (entries[i].st_name < texts->sh_size && is_named(names + entries[i].st_name, symbol)
            && entries[i].st_size >= found.st_size && ELF64_ST_TYPE(entries[i].st_info) != STT_TLS)
            found = entries[i];
    release(entries);
    release(names);
    return found.st_value;
}

Addr elf_address_of(const HChar *path, const HChar *symbol) {
    File file;
    if (!open_file(path, &file)) return 0;
    Addr address = address_in(&file, ".dynsym", ".dynstr", symbol)
                       ?: address_in(&file, ".symtab", ".strtab", symbol);
    close_file(&file);
    return address;
}

Addr *elf_function_starts(const HChar *path, UInt *count) {
    /* A version and three encodings, which every linker chooses alike. */
    enum { USUAL_HEADER = 0x3B031B01, HEADER_WORDS = 3 };
    File file;
    if (!open_file(path, &file)) return NULL;
    const Elf64_Shdr *section = find_section(&file, ".eh_frame_hdr");
    Int *words = section && section->sh_size > 32 ? read_section(&file, section) : NULL;
    Addr *starts = NULL;
    if (words && words[0] == USUAL_HEADER) {
        *count = (section->sh_size / sizeof *words - HEADER_WORDS) / 2;
        starts = VG_(malloc)("counter.starts", *count * sizeof(Addr));
        for (UInt i = 0; i < *count; i++) starts[i] = section->sh_addr + words[HEADER_WORDS + 2 * i];
    }
    release(words);
    close_file(&file);
    return starts;
}

static Bytes section_bytes(const File *file, const HChar *name) {
    const Elf64_Shdr *section = find_section(file, name);
    Bool is_readable = section && !(section->sh_flags & SHF_COMPRESSED);
    const UChar *start = is_readable ? read_section(file, section) : NULL;
    return (Bytes){start, start ? section->sh_size : 0};
}

void elf_read_sources(const HChar *path, Elf *elf) {
    File file;
    if (!elf->symbol_count || !open_file(path, &file)) return;
    const Elf64_Shdr *text = find_section(&file, ".text");
    if (elf->is_recent_go && text) {
        Bytes table = section_bytes(&file, ".gopclntab");
        if (!table.start) table = section_bytes(&file, ".data.rel.ro.gopclntab");
        sources_from_go_table(table, text->sh_addr, elf);
        release((void *)table.start);
    }
    LineSections found = {section_bytes(&file, ".debug_line"), section_bytes(&file, ".debug_line_str")};
    if (found.lines.size && !found.line_texts.size) found.texts = section_bytes(&file, ".debug_str");
    sources_from_lines(&found, elf);
    release((void *)found.lines.start);
    release((void *)found.line_texts.start);
    release((void *)found.texts.start);
    close_file(&file);
}

void elf_read(const HChar *path, Bool is_executable, Elf *elf) {
    File file;
    if (!open_file(path, &file)) return;
    read_segments(&file, elf);
    if (find_section(&file, ".go.buildinfo")) elf->runtime = GO;
    if (has_text(&file, ".comment", "GHC ")) elf->runtime = GHC;
    Bool has_all = read_symbols(&file, SHT_SYMTAB, elf) || read_detached_symbols(&file, elf);
    elf->is_stripped = !has_all;
    if (elf->runtime == GO) read_go_table(&file, elf);
    if (!has_all && !elf->symbol_count) read_symbols(&file, SHT_DYNSYM, elf);
    /* With no symbol to tell by, a runtime still has the name of the variable that it reads. */
    if (is_executable && !has_all && !elf->runtime)
        elf->runtime = has_text(&file, ".rodata", "OCAMLRUNPARAM") ? OCAML
                       : has_text(&file, ".rodata", "GHCRTS")      ? GHC
                                                                   : NO_RUNTIME;
    elf->knows_maglev = is_executable && elf->runtime == NODE && knows_maglev(&file);
    close_file(&file);
}
