#include "ccff/embed/launcher/launcher.h"

#include <sys/stat.h>
#include <sys/wait.h>

#include "ccff/base/collections.h"
#include "ccff/base/pattern.h"
#include "ccff/embed/command_store.h"
#include "ccff/embed/launcher/steps.h"
#include "ccff/embed/section.h"

/* Set for our children, so that a launcher which one of them starts stands aside. */
#define NESTED "HOTLOOP_LAUNCHED"

typedef struct {
    const HlFamily *family;
    bool direct;
} Compiler;

/* ---- Planning ---- */

static bool is_special_file(const char *path)
{
    struct stat file;
    return !stat(path, &file) && !S_ISREG(file.st_mode);
}

static bool reads_stdin(const HlCommandLine *line)
{
    HL_EACH (const HlWord, source, line->sources)
        if (g_str_equal(source->text, "-"))
            return true;
    return false;
}

static bool makes_code(const HlCommandLine *line)
{
    if (line->makes == HL_MAKES_OBJECTS ? !line->sources->len
                                        : line->makes != HL_MAKES_LINK || line->strips)
        return false;
    /* A pipe could not be read a second time. */
    HL_EACH (const HlWord, source, line->sources)
        if (is_special_file(source->text))
            return false;
    if (!line->output)
        return true;
    return !g_str_equal(line->output, "-") && !g_str_has_prefix(line->output, "/dev/std") &&
           !is_special_file(line->output) &&
           (line->makes == HL_MAKES_LINK || line->files->len == 1);
}

static HlRoute gcc_route(const HlCommandLine *line, bool maybe_cached)
{
    const bool lto_link = line->lto && line->makes == HL_MAKES_LINK;
    return maybe_cached || lto_link ? HL_ROUTE_STDERR : HL_ROUTE_CHANNEL;
}

static HlRoute llvm_route(const HlCommandLine *line, bool maybe_cached)
{
    if (line->makes == HL_MAKES_LINK && line->lto)
        return HL_ROUTE_DIRECTORY;
    if (!line->sources->len && line->uses_lld && hl_link_has_bitcode(line))
        return HL_ROUTE_LLD;
    /* A record turns line tables on, and one for a device gets a name made from the channel's. */
    return maybe_cached || line->no_debug || line->offloads ? HL_ROUTE_STDERR : HL_ROUTE_CHANNEL;
}

/* Chooses the way for the remarks. Returns false if this step decides no loops. */
static bool plan(HlCompile *compile, bool direct)
{
    const HlCommandLine *line = compile->line;
    const bool gcc = compile->family->compiler == HL_COMPILER_GCC;
    const bool links = line->makes == HL_MAKES_LINK; /* which no cache stores */
    if (compile->family->compiler == HL_COMPILER_INTEL)
        compile->route = direct || links ? HL_ROUTE_CHANNEL : HL_ROUTE_STDERR;
    else
        compile->route = (gcc ? gcc_route : llvm_route)(line, !direct && !links);
    compile->parallel = gcc && links && line->lto;
    /* In full LTO, LLVM vectorizes before the link too. */
    if (!links)
        return !line->lto || line->fat_lto || compile->family->compiler == HL_COMPILER_CLANG;
    /* GCC finds out by itself whether the inputs are for LTO. */
    return gcc || line->sources->len || line->lto || compile->route == HL_ROUTE_LLD;
}

/* ---- Storing ---- */

static bool changed_since(const char *path, const struct stat *before)
{
    struct stat now;
    return !stat(path, &now) && S_ISREG(now.st_mode) &&
           (now.st_ino != before->st_ino || now.st_ctim.tv_sec != before->st_ctim.tv_sec ||
            now.st_ctim.tv_nsec != before->st_ctim.tv_nsec);
}

/* The files that a command may write its code to, as they were before it ran. */
typedef struct {
    const char *paths[2];
    struct stat before[2];
} Products;

static Products expect_products(const HlCommandLine *line)
{
    const char *named = hl_command_line_product(line);
    Products products = {.paths = {named, hl_intern_printf("%s.exe", line->output ?: "a")}};
    for (size_t i = 0; i < G_N_ELEMENTS(products.paths); i++)
        stat(products.paths[i], &products.before[i]);
    return products;
}

static const char *find_product(const Products *products)
{
    for (size_t i = 0; i < G_N_ELEMENTS(products->paths); i++)
        if (changed_since(products->paths[i], &products->before[i]))
            return products->paths[i];
    return NULL;
}

/* GCC needs no -flto to link with it, and then only its remarks tell. */
static bool linked_with_lto(const HlCompile *compile)
{
    const HlCommandLine *line = compile->line;
    return line->makes == HL_MAKES_LINK &&
           (line->lto || compile->route == HL_ROUTE_LLD ||
            (!line->sources->len && compile->remarks && hl_remarks_sorted(compile->remarks)->len));
}

/* A linker script, a response file of the linker or a wrapper can strip a program too. */
static bool was_stripped(const HlCompile *compile, const char *product)
{
    const HlCommandLine *line = compile->line;
    const bool had_none = line->sources->len
                              ? line->no_debug
                              : compile->remarks && hl_remarks_sorted(compile->remarks)->len;
    return line->makes == HL_MAKES_LINK && !had_none && hl_section_is_stripped(product);
}

static bool store(const HlCompile *compile, const char *product, GError **error)
{
    const HlCommandLine *line = compile->line;
    const HlCompiler compiler = compile->family->compiler;
    const bool links = line->makes == HL_MAKES_LINK;
    const bool compiles = line->sources->len > 0;
    const bool optimizes = links && (line->lto || !compiles);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(HlPrefixMaps) maps = hl_prefix_maps_new(line);
    /* Builds seldom repeat their maps when they link. */
    if (!compiles && hl_link_has_mapped_unit(product))
        hl_prefix_maps_hide_dir(maps);
    g_autoptr(HlBuild) whole = hl_describe_whole_command(line, maps);
    const char *digest = hl_product_digest(product);

    if (compiles) {
        g_autoptr(HlBuild) build = hl_describe_command(line, maps, compiler, false);
        hl_describe_sources(build, line, maps, product);
        if (compile->remarks && !optimizes)
            hl_describe_remarks(build, maps, compile->remarks);
        g_ptr_array_add(blocks, hl_command_store_pack(build, whole, digest));
    }
    if (links) {
        const bool decided = optimizes && compile->remarks;
        if (linked_with_lto(compile))
            hl_link_carry_units(compile, product, digest, blocks);
        g_autoptr(HlBuild) build = hl_describe_command(line, maps, compiler, true);
        if (decided)
            hl_describe_remarks(build, maps, compile->remarks);
        g_ptr_array_add(blocks, hl_command_store_pack(build, whole, digest));
    }
    return hl_section_add(product, blocks, error);
}

/* ---- Running ---- */

static int launch_one(const char *const *argv, const HlCommandLine *line, Compiler compiler,
                      GError **trouble)
{
    g_autoptr(HlRemarks) remarks = hl_remarks_new();
    HlCompile compile = {.argv = argv, .line = line, .family = compiler.family};
    const bool wanted = makes_code(line);
    if (wanted && plan(&compile, compiler.direct))
        compile.remarks = remarks;
    const Products products = expect_products(line);
    const int status = hl_compile(&compile, trouble);
    g_autoptr(GError) lost = compile.lost;

    /* What icx makes of a section in its bitcode is not known. */
    const bool bitcode = line->makes == HL_MAKES_OBJECTS && !compile.remarks &&
                         compiler.family->compiler == HL_COMPILER_INTEL;
    const char *product = wanted && !status && !bitcode ? find_product(&products) : NULL;
    if (!product || was_stripped(&compile, product))
        return status;
    if (lost || !store(&compile, product, &lost))
        hl_fail(trouble, HL_ERROR_FAILED, "warning: no feedback was stored in %s: %s", product,
                lost->message);
    else /* in the copy that storing has made */
        hl_mask_defined_strings(line, product, linked_with_lto(&compile), trouble);
    return status;
}

/* As the compiler would, goes on to the next file after an error. */
static int launch_each(const HlCommandLine *line, Compiler compiler, GError **trouble)
{
    int worst = 0;
    HL_EACH (const HlWord, file, line->files) {
        g_autoptr(GPtrArray) words = hl_command_line_for_file(line, file);
        const char *const *argv = (const char *const *)hl_terminated(words);
        g_autoptr(HlCommandLine) single = hl_command_line_parse(argv);
        const int status = launch_one(argv, single, compiler, *trouble ? NULL : trouble);
        if (WIFSIGNALED(status))
            return status;
        worst = MAX(worst, status);
    }
    return worst;
}

const char *hl_launcher_alias(const char *program)
{
    static HlPattern alias = {
        .source = "(?:^|/)hotloop-([^/"
                  "]*(?:cc|CC|\\+\\+|cxx|[cf]lang|flang-new|fort(?:ran)?|f77|f9[05]|ftn|icp?x)"
                  "(?:-[\\d.]+)?(?:-posix|-win32)?)$"};
    HlMatch match;
    return hl_match_string(&alias, program, &match) ? hl_span_intern(match.group[1]) : NULL;
}

int hl_launch(const char *const *argv, GError **trouble)
{
    g_autoptr(HlCommandLine) line = hl_command_line_parse(argv);
    Compiler compiler = {0};
    if (!g_getenv(NESTED) && (makes_code(line) || line->makes == HL_MAKES_HEADER)) {
        g_setenv(NESTED, "1", true);
        compiler.family = hl_family_of(line, &compiler.direct);
        if (!compiler.family)
            g_unsetenv(NESTED);
    }
    if (!compiler.family)
        return hl_run_instead(argv, trouble);
    if (!g_file_test("/dev/fd", G_FILE_TEST_IS_DIR)) {
        HlCompile plain = {.argv = argv, .line = line, .family = compiler.family};
        const int status = hl_compile(&plain, trouble);
        if (!status)
            hl_fail(trouble, HL_ERROR_FAILED,
                    "warning: no feedback was stored, as /dev/fd is missing; mount /proc");
        return status;
    }
    if (reads_stdin(line) && !hl_run_keep_input(trouble))
        return W_EXITCODE(1, 0);
    if (line->makes == HL_MAKES_OBJECTS && line->files->len > 1)
        return launch_each(line, compiler, trouble);
    return launch_one(argv, line, compiler, trouble);
}
