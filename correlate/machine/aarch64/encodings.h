/* The A64 encoding classes, as tables. The first row that fits a word decides, so aliases go first.
 *
 * `bits` has bit 31 first. 0 and 1 are fixed, and the bits with one letter make a field:
 *
 *   o        which of `names` it is; "-" is not in this row. "fcvt.ds" also sets the two sizes
 *   d n m a  registers; N must equal n         g  the governing predicate; b, whether it merges
 *   i j      immediates; u goes above i        x  an element's index; w goes above it
 *   c        a condition                       y  a shift or extension, by j
 *   f        general registers have 64 bits    b  of an address: 01 post-index, 11 pre-index
 *   q        the vector has 128 bits; k does too, and adds "2" to the name
 *   v        the vector operands are scalars
 *
 * The element size is 8 << s, 32 << z, the floating-point type t, the highest set bit of h, or the
 * lowest of l, above which is an index. The second size, of memory or of a source, is 8 << e.
 *
 * A register in `operands` is a kind, a field, perhaps a size, and perhaps a count for a list:
 *
 *   r x w    general, by f or the element size, or of 64 or 32 bits; R and X have sp for 31
 *   s u      general, shifted or extended      f    scalar floating point
 *   v V      a vector by q, or of 128 bits     e E  an element of such a vector, or of a z
 *   z p      scalable vector and predicate; Z and P have no element size
 *   j        an element with its index in j
 *   field    M and D are the registers after m and d; z is register 31
 *   size     b h s d q; + - = for twice, half and a quarter of the element; 2 for the second;
 *            B and H for bytes and halves that fill half a vector, or one indexed word
 *   count    *3; *j for j + 1; * for the digit in the name
 *
 * operands.c has the others: # immediates, @ labels, [ addresses, g, c and + for name suffixes. */
#pragma once

typedef struct {
    const char *bits, *names, *operands;
} HlA64Encoding;

/* Each ends with an empty row. */
extern const HlA64Encoding hl_a64_base_encodings[], hl_a64_simd_encodings[], hl_a64_sve_encodings[];
