/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source file in which each function begins. The tables may be damaged or hostile.
 * Only DWARF's lines are read, which every level of debug information has. They also tell apart
 * the files of a build that includes them all in one. */
#include "symbols/names.h"

typedef struct {
    const UChar *at, *end;
} Reader;

static Reader reader_of(Bytes bytes, ULong offset) {
    const UChar *end = bytes.start + bytes.size;
    return (Reader){offset < bytes.size ? bytes.start + offset : end, end};
}

static Reader take(Reader *reader, ULong size) {
    const UChar *start = reader->at;
    reader->at += VG_MIN(size, (ULong)(reader->end - start));
    return (Reader){start, reader->at};
}

static ULong fixed(Reader *reader, UInt size) {
    ULong value = 0;
    for (UInt i = 0; i < size && reader->at < reader->end; i++)
        value |= (ULong)*reader->at++ << 8 * i;
    return value;
}

static ULong varying(Reader *reader) {
    ULong value = 0;
    for (UInt shift = 0; reader->at < reader->end; shift += 7) {
        UChar byte = *reader->at++;
        if (shift < 64) value |= (ULong)(byte & 0x7F) << shift;
        if (byte < 0x80) break;
    }
    return value;
}

/* A section is followed by a zero, so the text ends even if it is not the reader's. */
static const HChar *text(Reader *reader) {
    const HChar *start = reader->at < reader->end ? (const HChar *)reader->at : "";
    take(reader, VG_(strlen)(start) + 1);
    return start;
}

/* Every path has a slash, so that one glob finds a file however the build named it. */
static HChar *source_path(const HChar *folder, const HChar *name) {
    static Buffer path;
    assign(&path, *name == '/' ? "" : *folder ? folder : ".");
    if (*name != '/') append("/", 1, &path);
    append(name, VG_(strlen)(name), &path);
    return printable_copy(path.text);
}

static UInt first_symbol_from(const Elf *elf, Addr address) {
    UInt low = 0, high = elf->symbol_count;
    while (low < high) {
        UInt middle = low + (high - low) / 2;
        if (elf->symbols[middle].start < address) low = middle + 1;
        else high = middle;
    }
    return low;
}

static Symbol *unplaced_symbol(Elf *elf, UInt index, Addr address) {
    Symbol *symbol = elf->symbols + index;
    return index < elf->symbol_count && symbol->start == address && !symbol->source ? symbol : NULL;
}

/* A folder or a file of one unit. */
typedef struct {
    const HChar *name, *path;
    ULong folder;
} Entry;

#define MAX_ENTRIES 16384

typedef struct {
    const LineSections *sections;
    UInt offset_bytes, folder_count, file_count;
    Entry folders[MAX_ENTRIES], files[MAX_ENTRIES];
} Unit;

/* Before version 5, the first entry is left out of both lists. */
static UInt read_old_entries(Reader *header, Entry *entries, Bool are_files) {
    UInt count = 1;
    entries[0] = (Entry){""};
    for (const HChar *name; *(name = text(header));) {
        Entry entry = {name, NULL, are_files ? varying(header) : 0};
        for (UInt ignored = 0; are_files && ignored < 2; ignored++) varying(header);
        if (count < MAX_ENTRIES) entries[count++] = entry;
    }
    return count;
}

static UInt read_entries(const Unit *unit, Reader *header, Entry *entries) {
    enum { PATH = 1, FOLDER = 2 };
    enum { DATA2 = 5, DATA4, DATA8, STRING, BLOCK, DATA1 = 11, STRP = 14, UDATA, DATA16 = 30, LINE_STRP };
    UInt fields = fixed(header, 1);
    const Reader formats = *header;
    for (UInt i = 0; i < 2 * fields; i++) varying(header);
    ULong count = varying(header);
    if (count > MAX_ENTRIES || count > (ULong)(header->end - header->at)) return 0;
    for (Entry *entry = entries; entry < entries + count; entry++) {
        *entry = (Entry){""};
        Reader format = formats;
        for (UInt i = 0; i < fields; i++) {
            ULong content = varying(&format), form = varying(&format), number = 0;
            const HChar *name = "";
            if (form == STRP || form == LINE_STRP) {
                Bytes texts = form == STRP ? unit->sections->texts : unit->sections->line_texts;
                Reader found = reader_of(texts, fixed(header, unit->offset_bytes));
                name = text(&found);
            } else if (form == STRING) name = text(header);
            else if (form == UDATA) number = varying(header);
            else if (form == DATA1) number = fixed(header, 1);
            else if (form >= DATA2 && form <= DATA8) number = fixed(header, 2 << (form - DATA2));
            else if (form == DATA16 || form == BLOCK) take(header, form == BLOCK ? varying(header) : 16);
            else return 0;
            if (content == PATH) entry->name = name;
            if (content == FOLDER) entry->folder = number;
        }
    }
    return count;
}

static const HChar *path_of(Unit *unit, ULong number) {
    if (number >= unit->file_count || !*unit->files[number].name) return NULL;
    Entry *file = &unit->files[number];
    const HChar *folder = file->folder < unit->folder_count ? unit->folders[file->folder].name : "";
    return file->path = file->path ?: source_path(folder, file->name);
}

/* The first row at a function's address is its opening line. Those after it may be inlined code. */
static void read_unit(Unit *unit, Reader program, Elf *elf) {
    enum { EXTENDED, COPY, ADVANCE, SET_FILE = 4, CONSTANT_ADVANCE = 8, FIXED_ADVANCE };
    enum { END_SEQUENCE = 1, SET_ADDRESS };
    UInt version = fixed(&program, 2);
    if (version < 2 || version > 5) return;
    take(&program, version == 5 ? 2 : 0);
    Reader header = take(&program, fixed(&program, unit->offset_bytes));
    UInt step = fixed(&header, 1);
    take(&header, version >= 4 ? 3 : 2);
    UInt line_range = fixed(&header, 1), first_special = fixed(&header, 1);
    Reader operands = take(&header, first_special - 1);
    if (!line_range || !first_special || header.at == header.end) return;
    unit->folder_count = version == 5 ? read_entries(unit, &header, unit->folders)
                                      : read_old_entries(&header, unit->folders, False);
    unit->file_count = version == 5 ? read_entries(unit, &header, unit->files)
                                    : read_old_entries(&header, unit->files, True);
    ULong address = 0, file = 1;
    UInt next = elf->symbol_count;
    while (program.at < program.end) {
        UInt code = *program.at++;
        if (code >= first_special || code == COPY) {
            if (code >= first_special) address += (code - first_special) / line_range * step;
            if (next < elf->symbol_count && elf->symbols[next].start < address)
                next = first_symbol_from(elf, address);
            Symbol *symbol = unplaced_symbol(elf, next, address);
            if (symbol) symbol->source = path_of(unit, file);
        } else if (code == EXTENDED) {
            Reader operation = take(&program, varying(&program));
            UInt kind = fixed(&operation, 1);
            if (kind == END_SEQUENCE) file = 1;
            if (kind != SET_ADDRESS) continue;
            /* The linker leaves a zero for code that it dropped. */
            address = fixed(&operation, sizeof(Addr));
            next = address ? first_symbol_from(elf, address) : elf->symbol_count;
        } else if (code == ADVANCE) address += varying(&program) * step;
        else if (code == SET_FILE) file = varying(&program);
        else if (code == CONSTANT_ADVANCE) address += (255 - first_special) / line_range * step;
        else if (code == FIXED_ADVANCE) address += fixed(&program, 2);
        else for (UInt i = 0; i < operands.at[code - 1]; i++) varying(&program);
    }
}

void sources_from_lines(const LineSections *sections, Elf *elf) {
    static Unit unit;
    unit.sections = sections;
    for (Reader rest = reader_of(sections->lines, 0); rest.at < rest.end;) {
        ULong size = fixed(&rest, 4);
        unit.offset_bytes = size == 0xFFFFFFFF ? 8 : 4;
        read_unit(&unit, take(&rest, unit.offset_bytes == 8 ? fixed(&rest, 8) : size), elf);
    }
}

static ULong number_at(Bytes table, ULong offset, UInt size) {
    Reader reader = reader_of(table, offset);
    return fixed(&reader, size);
}

/* Go compresses its DWARF, but has the same in the table for its stack traces. */
void sources_from_go_table(Bytes table, Addr text_section, Elf *elf) {
    enum { FUNCTION_COUNT = 8, TEXT = 24, UNITS = 40, FILES = 48, VALUES = 56, FUNCTIONS = 64 };
    enum { FILE_VALUES = 20, UNIT = 32 }; /* in a function's record */
    ULong functions = number_at(table, FUNCTIONS, 8), count = number_at(table, FUNCTION_COUNT, 8);
    Addr start = number_at(table, TEXT, 8) ?: text_section;
    for (ULong i = 0; i < VG_MIN(count, table.size / 8); i++) {
        Addr address = start + number_at(table, functions + 8 * i, 4);
        ULong record = functions + number_at(table, functions + 8 * i + 4, 4);
        ULong values = number_at(table, record + FILE_VALUES, 4);
        Symbol *symbol = unplaced_symbol(elf, first_symbol_from(elf, address), address);
        if (!symbol || !values) continue;
        /* The first value is a step up from -1, doubled. */
        Reader first = reader_of(table, number_at(table, VALUES, 8) + values);
        ULong file = number_at(table, record + UNIT, 4) + varying(&first) / 2 - 1;
        ULong offset = number_at(table, number_at(table, UNITS, 8) + 4 * file, 4);
        Reader found = reader_of(table, number_at(table, FILES, 8) + offset);
        const HChar *name = text(&found);
        if (*name) symbol->source = source_path("", name);
    }
}
