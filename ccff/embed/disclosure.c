#include "ccff/embed/command_store.h"

#include "ccff/base/pattern.h"
#include "ccff/embed/command_line.h"
#include "ccff/path/path.h"

/* A compiler refuses a name or a value here that it does not know. The exceptions among the -f
 * options have free text joined to their names. */
static HlPattern public_option = {
    .source = "^(?:-[cwrp]|-O(?:\\d|[gsz]|fast)?|-g(?:gdb|dwarf-?)?\\d?|-MM?D|-MP|-pg|-pipe|-ansi|"
              "-pthread|-shared|-static|-(?:no-|static-)?pie|-rdynamic|-(?:no)?cpp|-pedantic|"
              "-W(?:all|extra|error|pedantic)|-l(?:m|mvec|dl|rt|pthread|gomp|stdc\\+\\+)|"
              "-x(?:c|c\\+\\+|f77|f95|none|[Hh]ost)|-std=(?:c|gnu|f|legacy)[+\\da-z]{0,6}|"
              "-f(?!plugin|dump|debug-|module|intrinsic-|(?:dis|en)able-|profile-(?!arcs\\z))"
              "(?:[a-z][a-z\\d+-]*|PI[CE])|-m(?!llvm|mlir)[a-z\\d][a-z\\d.-]*|"
              "(?:-m(?:arch|tune|cpu|fpu|fpmath|abi|float-abi|cmodel|recip|veclibabi|"
              "prefer-vector-width|sve-vector-bits)|"
              "-f(?:lto|openmp|fp-(?:contract|model|exception-behavior)|(?:vect|simd)-cost-model|"
              "veclib|visibility|excess-precision|complex-arithmetic|denormal-fp-math|check|"
              "(?:no-)?sanitize|cf-protection|tree-parallelize-loops|align-[a-z]+|inline-limit))"
              "=[\\w.,:+-]+|-fuse-ld=(?:bfd|gold|lld|mold)|--param=[a-z\\d-]+=\\d+)\\z"};

bool hl_option_is_public(const char *option)
{
    return hl_match_string(&public_option, option, NULL);
}

/* The debug info names the directory of the build, and no other that the product went to. */
static const char *public_output(const HlBuild *build)
{
    const char *path = hl_path_normalize(build->output);
    if (!hl_path_is_absolute(path) && !g_str_has_prefix(path, "../"))
        return build->output;
    return (build->source.dir ? hl_path_under(path, hl_path_normalize(build->source.dir)) : NULL)
               ?: hl_path_base(path);
}

/* `value` is the option's next word, or NULL. */
static bool is_public(const HlWord *word, const HlWord *value, const HlCommandLine *line,
                      const char *output)
{
    if (word->role == HL_WORD_OUTPUT)
        return line->output == output;
    if (!value)
        return word->role == HL_WORD_SOURCE || hl_option_is_public(word->text);
    return (word->role == HL_WORD_LANGUAGE || g_str_equal(word->text, "--param")) &&
           hl_option_is_public(hl_intern_printf(
               "%s%s%s", word->text, word->role == HL_WORD_LANGUAGE ? "" : "=", value->text));
}

static void withhold_words(HlBuild *build)
{
    g_autoptr(HlCommandLine) line = hl_command_line_of(build->command);
    const guint before = line->words->len - line->compiler;
    const char *compiler = hl_command_line_compiler(line);
    const char *name = hl_path_base(hl_path_normalize(compiler));
    g_ptr_array_set_size(build->command, 0);
    /* Another tool's document may have a variable's setting in front. */
    g_ptr_array_add(build->command, (char *)(strchr(compiler, '=') ? hl_intern("cc") : name));
    for (guint i = line->compiler + 1; i < line->words->len; i++) {
        const HlWord *word = line->words->pdata[i];
        const HlWord *value = word->has_value ? line->words->pdata[++i] : NULL;
        if (!is_public(word, value, line, build->output))
            continue;
        g_ptr_array_add(build->command, (char *)word->text);
        if (value)
            g_ptr_array_add(build->command, (char *)value->text);
    }
    build->is_partial |= build->command->len != before || build->command->pdata[0] != compiler;
}

/* GCC quotes statements with their macros expanded, even those that it goes on to remove. */
static const char *without_literals(const char *message)
{
    static HlPattern literal = {.source = "(?s)\"(?:[^\"\\\\]++|\\\\.)*+\"?"};
    g_autoptr(GString) out = g_string_new(NULL);
    HlMatch match;
    for (; hl_match_string(&literal, message, &match);
         message = match.group[0].start + match.group[0].length)
        g_string_append(g_string_append_len(out, message, match.group[0].start - message),
                        "\"...\"");
    return hl_intern(g_string_append(out, message)->str);
}

static bool quotes_text(const HlRemark *remark)
{
    return remark->compiler == HL_COMPILER_GCC && remark->message && strchr(remark->message, '"');
}

static void withhold_literals(HlBuild *build)
{
    g_autoptr(HlRemarks) said = g_steal_pointer(&build->remarks);
    const GPtrArray *all = hl_remarks_sorted(said);
    build->remarks = hl_remarks_new();
    HL_EACH (const HlRemark, remark, all) {
        HlRemark kept = *remark;
        if (quotes_text(remark))
            kept.message = without_literals(remark->message);
        hl_remarks_add(build->remarks, &kept);
    }
}

void hl_build_withhold(HlBuild *build)
{
    if (build->output)
        build->output = hl_intern(public_output(build));
    if (build->command->len)
        withhold_words(build);
    withhold_literals(build);
}
