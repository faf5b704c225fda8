/* What every text reader stands on: gzip, UTF-16, line endings and terminal escapes. */
#include "ccff/base/lines.h"

#include <string.h>

#include "ccff/read/ccff_xml.h"
#include "correlate/input/saved.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(HlInput) input = fuzz_input(data, size);
    if (!input)
        return 0;
    const char *head = hl_input_head(input, &size);
    g_assert_cmpint(head[size], ==, 0);
    hl_saved_recognize(head, size);
    hl_ccff_recognize(head, size);
    hl_profile_recognize(input);

    g_autoptr(HlLineReader) lines = hl_line_reader_new(input);
    size_t length, count = 0;
    for (const char *line; (line = hl_line_reader_next(lines, &length));) {
        g_assert_cmpuint(strcspn(line, "\r\n\033"), ==, length);
        g_assert_cmpuint(hl_line_reader_number(lines), ==, ++count);
    }
    g_autoptr(GError) error = NULL;
    const bool whole = hl_line_reader_finish(lines, &error);
    fuzz_check_outcome(whole, error);
    return 0;
}
