#include "correlate/trial/run/comparison.h"

#include <math.h>

#define UNITS "(?:[nmu]?s|\\xc2\\xb5s|[mu]?secs?|seconds?|min)(?!\\w)"

static double seconds_in(HlSpan unit)
{
    switch (*unit.start) {
    case 's':
        return 1;
    case 'm':
        return unit.start[1] == 'i' ? 60 : 1e-3;
    default:
        return *unit.start == 'n' ? 1e-9 : 1e-6;
    }
}

static HlField field_at(const char *at, size_t length)
{
    /* printf gives an exponent a sign, which tells 1e+07 from a hash. A name ends before a decimal,
     * as in "x1.5". */
    static HlPattern pattern = {
        .source = "^(?:([-+]?(?:0x[\\da-f](?:\\.[\\da-f]+)?p[-+]\\d+|"
                  "(?>\\d*\\.\\d+)(?:[eEdD][-+]?\\d+)?(?!\\.\\d)|\\d+\\.?[eEdD][-+]\\d+(?!\\w)))|"
                  "([-+]?\\d++)(?!\\.\\d)(?:(?!\\w)|(?=" UNITS "))|(" UNITS ")|"
                  "\\d++(?:\\.\\d++){2,}|[A-Za-z_]++(?=\\d++\\.\\d)|\\w++)"};
    HlMatch match;
    if (!hl_match(&pattern, at, length, &match))
        return (HlField){HL_FIELD_TEXT, {at, 1}, 0};
    HlField field = {HL_FIELD_TEXT, match.group[0], 0};
    if (match.group[3].start)
        return (HlField){HL_FIELD_TIME_UNIT, field.text, seconds_in(field.text)};
    if (!match.group[1].start && !match.group[2].start)
        return field;
    g_autofree char *text = g_strndup(at, field.text.length);
    field.value = g_ascii_strtod(strchr(text, 'x') ? text : g_strdelimit(text, "dD", 'e'), NULL);
    if (isfinite(field.value))
        field.kind = match.group[1].start ? HL_FIELD_DECIMAL : HL_FIELD_INTEGER;
    return field;
}

GArray *hl_fields_of(HlSpan line)
{
    GArray *fields = g_array_new(false, false, sizeof(HlField));
    for (size_t at = 0; at < line.length;) {
        if (g_ascii_isspace(line.start[at])) {
            at++;
            continue;
        }
        const HlField field = field_at(line.start + at, line.length - at);
        g_array_append_val(fields, field);
        at += field.text.length;
    }
    return fields;
}
