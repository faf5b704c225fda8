/* An ELF file with its symbols and debug info. Everything is read on first use, and every pointer
 * that a call returns lasts as long as the binary. One thread at a time. */
#pragma once

#include "correlate/model/scope.h"

typedef struct HlBinary HlBinary;

typedef struct {
    uint64_t start, end;
} HlRange;

/* A relocatable object is laid out at made-up addresses and, for x86-64 and AArch64, its code is
 * relocated, so it reads like a linked file. Error messages leave out the path. */
HlBinary *hl_binary_open(const char *path, GError **error);
void hl_binary_close(HlBinary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlBinary, hl_binary_close)

const char *hl_binary_path(const HlBinary *binary);

/* In lower-case hex and interned; NULL if it has none. */
const char *hl_binary_build_id(const HlBinary *binary);

/* The SHA-256 of its executable segments, which stripping leaves the same. Interned. */
const char *hl_binary_digest(const HlBinary *binary);

bool hl_binary_has_debug_info(HlBinary *binary);

/* What the file itself holds, from its section table. A debug file holds no code. */
bool hl_binary_holds_code(const HlBinary *binary);
bool hl_binary_holds_dwarf(const HlBinary *binary);

/* The separate debug file that hl_finder_attach joined it with, or NULL. */
const char *hl_binary_debug_path(const HlBinary *binary);

/* Turns a file offset into the address that symbols and debug info use. */
bool hl_binary_address(const HlBinary *binary, uint64_t offset, uint64_t *address);

/* The reverse. */
bool hl_binary_offset(const HlBinary *binary, uint64_t address, uint64_t *offset);

HlLocation hl_binary_locate(HlBinary *binary, uint64_t address);

/* Each HlUnit. GCC's link-time units are among them, named "<artificial>", but a function belongs
 * to the unit that it was written in. */
const GPtrArray *hl_binary_units(HlBinary *binary);

/* Each HlScope of a unit that is a function with code. */
const GPtrArray *hl_binary_functions(HlBinary *binary, const HlUnit *unit);

/* The HlRanges of a function's code, the one with its entry first; a `.cold` part is another. */
const GArray *hl_binary_ranges(HlBinary *binary, const HlScope *function);

/* Each function of the symbol table as an HlScope, by address. They are the scopes that
 * hl_binary_locate gives for code without debug info. */
const GPtrArray *hl_binary_symbol_functions(HlBinary *binary);

/* The one of those that holds an address, or NULL. It reads no debug info. */
const HlScope *hl_binary_symbol_function(HlBinary *binary, uint64_t address);

/* Whether other units may call the function that has this address. */
bool hl_binary_is_exported(HlBinary *binary, uint64_t address);

/* EM_X86_64, EM_AARCH64 and so on, from <elf.h>. */
unsigned hl_binary_machine(const HlBinary *binary);

/* The code or read-only data at an address, and how many bytes its section has from there on.
 * NULL and 0 for any other address. */
const uint8_t *hl_binary_bytes(HlBinary *binary, uint64_t address, size_t *available);

/* The symbol, such as "sqrtf" or "_Z4stepv", that a call reaches. `address` is the start of a
 * function or of a PLT stub, or a GOT slot. Interned, without "@plt" or a version; NULL if unknown.
 */
const char *hl_binary_callee(HlBinary *binary, uint64_t address);

/* The symbol of the variable that covers an address, or whose address a GOT slot holds. Interned;
 * NULL if there is none. */
const char *hl_binary_data_symbol(HlBinary *binary, uint64_t address);
