#include <string.h>

#include "ccff/base/limits.h"
#include "ccff/read/ccff_xml.h"

static GPtrArray *new_builds(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)hl_build_free);
}

static GPtrArray *parse(const char *text)
{
    GPtrArray *builds = new_builds();
    g_autoptr(GError) error = NULL;
    g_assert_true(hl_ccff_recognize(text, strlen(text)));
    hl_ccff_parse(text, strlen(text), builds, &error);
    g_assert_no_error(error);
    return builds;
}

static uint32_t below(GRand *rand, int end)
{
    return (uint32_t)g_rand_int_range(rand, 0, end);
}

static const char *random_text(GRand *rand)
{
    static const char *const pieces[] = {
        "a",
        "b.c",
        " ",
        "\n",
        "\r",
        "\t",
        "]]>",
        "<",
        "&",
        "&amp;",
        "\"",
        "'",
        "%",
        "%41",
        "/",
        "\\",
        "\x01",
        "\xff",
        "\xc3",
        "\xc3\xa9",
        "\xef\xbf\xbe",
        "\xed\xa0\x80",
        "\xf0\x9f\x98\x80",
        "\xf4\x90\x80\x80",
        "\xc0\x80",
        "</ccff>",
        "\xc2\x85",
        "\x7f",
        ".",
    };
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t n = below(rand, 5); n > 0; n--)
        g_string_append(text, pieces[below(rand, G_N_ELEMENTS(pieces))]);
    return hl_intern(text->str);
}

/* Mostly one of a few, so that remarks share files and functions. */
static const char *random_name(GRand *rand, const char *usual)
{
    const uint32_t choice = below(rand, 4);
    return choice == 0 ? NULL : choice == 1 ? random_text(rand) : usual;
}

static HlPlace random_place(GRand *rand, const HlPlace *usual)
{
    HlPlace place = {.dir = random_name(rand, usual->dir)};
    place.file = random_name(rand, usual->file);
    place.line = below(rand, 4) * (UINT32_MAX / 3);
    place.column = below(rand, 3);
    return place;
}

static void add_random_remark(GRand *rand, HlBuild *build)
{
    HlRemark remark = {.place = random_place(rand, &build->source)};
    if (below(rand, 2))
        remark.loop = random_place(rand, &remark.place);
    remark.function = random_name(rand, hl_intern("f"));
    remark.symbol = random_name(rand, NULL);
    remark.callee = random_name(rand, NULL);
    remark.message = random_text(rand);
    remark.compiler = below(rand, HL_COMPILER_NVHPC + 1);
    remark.kind = below(rand, HL_KIND_ANALYSIS + 1);
    remark.topic = below(rand, HL_TOPIC_COUNT);
    remark.role = below(rand, HL_ROLE_REASON + 1);
    remark.suggests = below(rand, 1 << HL_CAUSE_COUNT);
    remark.flags = below(rand, HL_REMARK_FORCED * 2);
    remark.vector_bits = below(rand, 3) * 128;
    remark.lanes = below(rand, 3);
    remark.count = below(rand, 4);
    hl_remarks_add(build->remarks, &remark);
}

static HlBuild *random_build(GRand *rand)
{
    HlBuild *build = hl_build_new();
    build->source.dir = random_name(rand, hl_intern("/src"));
    build->source.file = random_name(rand, hl_intern("lib/a.c"));
    build->compiler = below(rand, HL_COMPILER_NVHPC + 1);
    build->language = below(rand, HL_LANGUAGE_FORTRAN + 1);
    build->is_link = below(rand, 2);
    build->output = random_name(rand, NULL);
    for (uint32_t n = below(rand, 4); n > 0; n--) {
        g_ptr_array_add(build->command, (char *)random_text(rand));
        const HlSourceHash hash = {random_text(rand), hl_intern("0f")};
        g_array_append_val(build->hashes, hash);
    }
    for (uint32_t n = below(rand, 12); n > 0; n--)
        add_random_remark(rand, build);
    return build;
}

static void assert_same_build(HlBuild *a, HlBuild *b)
{
    g_assert_true(a->source.dir == b->source.dir && a->source.file == b->source.file);
    g_assert_true(a->compiler == b->compiler && a->language == b->language);
    g_assert_true(a->is_link == b->is_link && a->output == b->output);
    g_assert_true(a->command->len == b->command->len && a->hashes->len == b->hashes->len);
    for (guint i = 0; i < a->command->len; i++)
        g_assert_true(a->command->pdata[i] == b->command->pdata[i]);
    for (guint i = 0; i < a->hashes->len; i++) {
        const HlSourceHash *x = &g_array_index(a->hashes, HlSourceHash, i);
        const HlSourceHash *y = &g_array_index(b->hashes, HlSourceHash, i);
        g_assert_true(x->path == y->path && x->hash == y->hash);
    }

    /* Equal remarks merge, so adding one set to the other only doubles the counts. */
    const GPtrArray *left = hl_remarks_sorted(a->remarks), *right = hl_remarks_sorted(b->remarks);
    g_assert_cmpuint(left->len, ==, right->len);
    for (guint i = 0; i < left->len; i++) {
        const HlRemark *remark = left->pdata[i];
        hl_remarks_add(b->remarks, remark);
        g_assert_cmpuint(((HlRemark *)right->pdata[i])->count, ==, 2 * (uint64_t)remark->count);
    }
}

static void test_round_trip(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) written = new_builds();
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);
    for (guint i = 0; i < 1000; i++) {
        g_ptr_array_add(written, random_build(rand));
        hl_ccff_write(written->pdata[i], first);
    }
    g_autoptr(GPtrArray) read = parse(first->str);
    g_assert_cmpuint(read->len, ==, written->len);
    for (guint i = 0; i < read->len; i++) {
        hl_ccff_write(read->pdata[i], second);
        assert_same_build(written->pdata[i], read->pdata[i]);
    }
    g_assert_true(g_string_equal(first, second));
}

static const GPtrArray *remarks_of(const GPtrArray *builds, guint index)
{
    g_assert_cmpuint(index, <, builds->len);
    return hl_remarks_sorted(((HlBuild *)builds->pdata[index])->remarks);
}

/* What the first release of the format stores. Every later release must read it so. */
static const char stored[] =
    "<ccff version=\"0.9\" xmlns=\"http://www.pgroup.com/ccff\" xmlns:h=\"urn:hotloop:ccff\""
    " h:format=\"1\">\n"
    "<source h:file=\"lib/a.c\"><sourcename>a.c</sourcename><sourcepath>lib</sourcepath>"
    "<sourcedir>/src</sourcedir></source>\n"
    "<build h:compiler=\"gcc\" h:output=\"a.o\"><buildcompiler>cc</buildcompiler>"
    "<buildoptions>'-DA=b c'</buildoptions><buildlanguage>C</buildlanguage>\n"
    "<h:word>cc</h:word><h:word>-DA=b c</h:word>\n"
    "<h:hash h:file=\"lib/a.c\" h:sha256=\"0f\"/></build>\n"
    "<units>\n<unit><unitinfo><unitname>f</unitname></unitinfo><messages>\n"
    "<included seq=\"1\"><includeinfo><includelevel>1</includelevel><includefile>a.h</includefile>"
    "</includeinfo><messages>\n"
    "<message h:column=\"9\" h:kind=\"missed\" h:topic=\"vectorize\" h:role=\"reason\""
    " h:loop=\"3:5\" h:suggests=\"aliasing call\" h:flags=\"in-order forced\" h:count=\"2\""
    " h:callee=\"operator%26\"><messageline>4</messageline><messageid>OPT000</messageid>"
    "<messagetext h:exact=\"a%0A&lt;b\">a &lt;b</messagetext></message>\n"
    "</messages></included>\n</messages></unit>\n</units>\n</ccff>\n";

static void test_stored_form(void)
{
    g_autoptr(GPtrArray) builds = parse(stored);
    const HlRemark *remark = remarks_of(builds, 0)->pdata[0];
    g_assert_cmpstr(remark->message, ==, "a\n<b");
    g_assert_cmpstr(remark->callee, ==, "operator&");
    g_assert_cmpstr(remark->loop.file, ==, "a.h");
    g_assert_cmpstr(remark->loop.dir, ==, "/src");
    g_assert_true(remark->loop.line == 3 && remark->loop.column == 5);
    g_assert_true(remark->compiler == HL_COMPILER_GCC && remark->role == HL_ROLE_REASON);
    g_assert_cmpuint(remark->suggests, ==, HL_CAUSES(ALIASING) | HL_CAUSES(CALL));
    g_assert_cmpuint(remark->flags, ==, HL_REMARK_IN_ORDER | HL_REMARK_FORCED);
    g_autoptr(GString) again = g_string_new(NULL);
    hl_ccff_write(builds->pdata[0], again);
    g_assert_cmpstr(again->str, ==, stored);
}

static void test_without_our_namespace(void)
{
    g_autoptr(GString) text = g_string_new(stored);
    g_string_replace(text, "urn:hotloop:ccff", "urn:other", 0);
    g_autoptr(GPtrArray) builds = parse(text->str);
    const HlBuild *build = builds->pdata[0];
    g_assert_cmpstr(build->source.file, ==, "lib/a.c");
    g_assert_cmpstr(build->command->pdata[1], ==, "-DA=b c");
    const HlRemark *remark = remarks_of(builds, 0)->pdata[0];
    g_assert_cmpstr(remark->place.file, ==, "a.h");
    g_assert_cmpuint(remark->place.line, ==, 4);
    g_assert_cmpstr(remark->function, ==, "f");
    g_assert_cmpstr(remark->message, ==, "a <b");
}

static void test_later_names(void)
{
    g_autoptr(GString) text = g_string_new(stored);
    g_string_replace(text, "aliasing call", "aliasing new", 0);
    g_string_replace(text, "in-order", "new", 0);
    g_string_replace(text, "\"vectorize\"", "\"new\"", 0);
    g_string_replace(text, "\"gcc\"", "\"new\"", 0);
    g_autoptr(GPtrArray) builds = parse(text->str);
    const HlRemark *remark = remarks_of(builds, 0)->pdata[0];
    g_assert_true(remark->suggests == 0 && remark->flags == HL_REMARK_FORCED);
    g_assert_true(remark->topic == HL_TOPIC_OTHER && remark->compiler == HL_COMPILER_UNKNOWN);
}

#define MESSAGE(line, text) "<m><ml>" #line "</ml><mt>" text "</mt></m>"
#define DOCUMENT(messages)                                                       \
    "<ccff><s><sn>a.c</sn><sp>.</sp></s><us><u><ui><un>f</un></ui><ms>" messages \
    "</ms></u></us></ccff>"

static void test_scopes(void)
{
    g_autoptr(GPtrArray) builds = parse(DOCUMENT(MESSAGE(
        5, "Loop not vectorized: data dependency") "<l><li><ln>g</ln><lf>a.c</lf></"
                                                   "li><ms>" MESSAGE(
                                                       5, "Generated vector simd code for the "
                                                          "loop") "</ms></l>"
                                                                  "<l><li><ln>h</ln></"
                                                                  "li><ms>" MESSAGE(
                                                                      6, "in an\n    unknown  "
                                                                         "file") "</ms></"
                                                                                 "l>" MESSAGE(
                                                                                     7, "Co"
                                                                                        "nf"
                                                                                        "li"
                                                                                        "ct"
                                                                                        " o"
                                                                                        "r "
                                                                                        "ov"
                                                                                        "er"
                                                                                        "la"
                                                                                        "p "
                                                                                        "be"
                                                                                        "tw"
                                                                                        "ee"
                                                                                        "n "
                                                                                        "a "
                                                                                        "an"
                                                                                        "d "
                                                                                        "b")));
    const HlRemark *const *remarks = (const HlRemark *const *)remarks_of(builds, 0)->pdata;
    g_assert_cmpuint(remarks_of(builds, 0)->len, ==, 4);
    g_assert_null(remarks[0]->place.file);
    g_assert_cmpstr(remarks[0]->function, ==, "f");
    g_assert_cmpstr(remarks[0]->message, ==, "in an unknown  file");
    g_assert_cmpint(remarks[1]->role, ==, HL_ROLE_VECTORIZED);
    g_assert_cmpint(remarks[2]->role, ==, HL_ROLE_NOT_VECTORIZED);
    g_assert_true(remarks[3]->role == HL_ROLE_REASON && remarks[3]->loop.line == 5);
    g_assert_cmpstr(remarks[3]->loop.file, ==, "a.c");
}

static void test_options(void)
{
    static const char *const options[] = {"-IC:\\inc  \"a b.c\"", "pgcc -IC:\\inc 'a b.c'"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autofree char *text =
            g_strdup_printf("<ccff><b><bc>pgcc</bc><bo>%s</bo><bl>c</bl></b></ccff>", options[i]);
        g_autoptr(GPtrArray) builds = parse(text);
        const HlBuild *build = builds->pdata[0];
        g_ptr_array_add(build->command, NULL);
        g_autofree char *command = g_strjoinv("|", (char **)build->command->pdata);
        g_assert_cmpstr(command, ==, "pgcc|-IC:\\inc|a b.c");
        g_assert_true(build->compiler == HL_COMPILER_NVHPC && build->language == HL_LANGUAGE_C);
    }
}

static void test_several_documents(void)
{
    g_autoptr(GPtrArray) builds =
        parse("<?xml version='1.0' encoding='ISO-8859-1'?><!-- one -->" DOCUMENT(
            MESSAGE(1, "\xe9\xe9")) "\r\n\xef\xbb\xbf<?xml version='1.0' "
                                    "encoding='UTF-16'?>" DOCUMENT(MESSAGE(1, "\xc3\xa9\xc3"
                                                                              "\xa9")) "<c:"
                                                                                       "ccff "
                                                                                       "xmlns:"
                                                                                       "c='"
                                                                                       "http://"
                                                                                       "www."
                                                                                       "pgroup."
                                                                                       "com/"
                                                                                       "ccff'/"
                                                                                       "><!-- "
                                                                                       "end "
                                                                                       "-->\n");
    g_assert_cmpuint(builds->len, ==, 3);
    for (guint i = 0; i < 2; i++)
        g_assert_cmpstr(((HlRemark *)remarks_of(builds, i)->pdata[0])->message, ==,
                        "\xc3\xa9\xc3\xa9");
}

static void test_torn_anywhere(void)
{
    static const char text[] =
        DOCUMENT(MESSAGE(1, "whole") MESSAGE(2, "whole")) DOCUMENT(MESSAGE(3, "<![CDATA[whole]]>"));
    for (size_t size = 0; size < strlen(text); size++) {
        g_autofree char *part = g_strndup(text, size);
        g_autoptr(GPtrArray) builds = new_builds();
        g_autoptr(GError) error = NULL;
        if (hl_ccff_parse(part, size, builds, &error))
            g_assert_true(g_str_has_suffix(part, "</ccff>"));
        else
            g_assert_error(error, HL_ERROR, HL_ERROR_TRUNCATED);
        guint expected = 0, kept = 0;
        for (const char *at = part; (at = strstr(at, "</mt>")); at++)
            expected++;
        HL_EACH (HlBuild, build, builds)
            HL_EACH (HlRemark, remark, hl_remarks_sorted(build->remarks))
                kept += g_str_equal(remark->message, "whole") ? 1 : 100;
        g_assert_cmpuint(kept, ==, expected);
    }
}

static void assert_refused(const char *text, HlErrorCode code, const char *words)
{
    g_autoptr(GPtrArray) builds = new_builds();
    g_autoptr(GError) error = NULL;
    g_assert_false(hl_ccff_parse(text, strlen(text), builds, &error));
    g_assert_error(error, HL_ERROR, (int)code);
    if (!strstr(error->message, words))
        g_error("'%s' lacks '%s'", error->message, words);
}

static void test_refusals(void)
{
    assert_refused("<!DOCTYPE ccff [<!ENTITY a 'b'>]><ccff>&a;</ccff>", HL_ERROR_FAILED, "DTD");
    assert_refused("<ccff>\n</ccff>\n<ccff>\n<a></b></ccff>", HL_ERROR_FAILED, "line 4 ");
    assert_refused("<ccff>&a;</ccff>", HL_ERROR_FAILED, "line 1 ");
    assert_refused("<ccff/>\nand more text", HL_ERROR_FAILED, "line 2 ");
    assert_refused(DOCUMENT(MESSAGE(1, "\xff")), HL_ERROR_FAILED, "UTF-8");
    assert_refused("<html/>", HL_ERROR_UNKNOWN_FORMAT, "root");
    assert_refused("<ccff xmlns:h='urn:hotloop:ccff' h:format='2'/>", HL_ERROR_FAILED, "newer");
    g_assert_false(hl_ccff_recognize("<ccffx>", 7));
    g_assert_false(hl_ccff_recognize("a.c:1: <ccff>", 13));
}

static void test_limits(void)
{
    g_autoptr(GString) deep = g_string_new("<ccff>");
    for (int i = 0; i < HL_MAX_NESTING; i++)
        g_string_append(deep, "<ms>");
    assert_refused(deep->str, HL_ERROR_LIMIT, "levels of nesting");
    g_autofree char *letters = g_strnfill(HL_MAX_LINE + 1, 'a');
    g_autofree char *text = g_strconcat("<ccff><m><mt>", letters, "</mt></m></ccff>", NULL);
    assert_refused(text, HL_ERROR_LIMIT, "MiB");
}

static void test_damage(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(2);
    for (int i = 0; i < 3000; i++) {
        g_autofree char *text = g_memdup2(stored, sizeof stored);
        for (uint32_t n = 1 + below(rand, 2); n > 0; n--)
            text[below(rand, sizeof stored - 1)] = stored[below(rand, sizeof stored)];
        g_autoptr(GPtrArray) builds = new_builds();
        g_autoptr(GError) error = NULL;
        const bool read = hl_ccff_parse(text, sizeof stored - 1, builds, &error);
        g_assert_true(read ? builds->len == 1 : !strchr(error->message, '\n'));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ccff/round-trip", test_round_trip);
    g_test_add_func("/ccff/stored-form", test_stored_form);
    g_test_add_func("/ccff/without-our-namespace", test_without_our_namespace);
    g_test_add_func("/ccff/later-names", test_later_names);
    g_test_add_func("/ccff/scopes", test_scopes);
    g_test_add_func("/ccff/options", test_options);
    g_test_add_func("/ccff/several-documents", test_several_documents);
    g_test_add_func("/ccff/torn-anywhere", test_torn_anywhere);
    g_test_add_func("/ccff/refusals", test_refusals);
    g_test_add_func("/ccff/limits", test_limits);
    g_test_add_func("/ccff/damage", test_damage);
    return g_test_run();
}
