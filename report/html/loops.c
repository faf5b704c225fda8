/* Each loop, with its advice and its machine code. */
#include <inttypes.h>

#include "correlate/advice/cause_help.h"
#include "correlate/join/loop_code.h"
#include "correlate/source/source_cache.h"
#include "report/common/page.h"
#include "report/common/words.h"
#include "report/html/data.h"

enum {
    MOST_INSTRUCTIONS = 60000 /* in the page */
};

static void put_line(const HlHtmlData *data, uint32_t line, HlTally tally)
{
    HL_JSON_ARRAY (data->json, NULL) {
        hl_json_count(data->json, NULL, line);
        hl_html_put_share(data, NULL, tally);
    }
}

/* For a library's loop, the lines of the user's code that was inlined into it. */
static void put_heat(const HlHtmlData *data, const HlLoop *loop)
{
    const HlCall *call = hl_loop_user_call(loop);
    g_autoptr(GArray) inlined = g_array_new(false, false, sizeof(HlLoopLine));
    HL_EACH_IN (const HlInlinedLine, line, loop->time.inlined)
        if (call && line->site.file == call->site.file)
            hl_loop_lines_add(inlined, (HlLoopLine){line->site.line, line->tally});
    const GArray *lines = call ? inlined : loop->time.lines;
    HL_JSON_ARRAY (data->json, "heat")
        HL_EACH_IN (const HlLoopLine, line, lines)
            put_line(data, line->line, line->tally);
}

static void put_instruction(const HlHtmlData *data, const HlLoop *loop, const HlStep *step)
{
    const HlCode *code = loop->compiled.machine->code;
    const HlInstruction *instruction = hl_code_instruction(code, step->index);
    const HlBlock *block = instruction->block;
    const HlSite site = hl_loop_site_of(loop, data->analysis->sources,
                                        hl_binary_locate(code->binary, instruction->address));
    g_autofree char *address = g_strdup_printf("%" PRIx64, instruction->address);
    g_autofree char *text = hl_code_format(code, step->index);
    hl_json_array(data->json, NULL);
    hl_json_string(data->json, NULL, address);
    hl_json_string(data->json, NULL, text);
    hl_json_count(data->json, NULL, site.line);
    hl_json_count(data->json, NULL, step->tally.samples);
    hl_html_put_share(data, NULL, step->tally);
    hl_json_bool(data->json, NULL,
                 block->loop && block->loop->header == block && block->first == step->index);
    hl_json_end_array(data->json);
}

static void put_part(const HlHtmlData *data, const HlLoop *loop, HlPart part)
{
    const HlMachine *machine = loop->compiled.machine;
    hl_json_object(data->json, NULL);
    hl_json_string(data->json, "name", hl_part_name(part));
    hl_json_bool(data->json, "body", part == HL_PART_VECTOR_BODY || part == HL_PART_SCALAR_BODY);
    hl_html_put_share(data, "share", machine->parts[part]);
    HL_JSON_ARRAY (data->json, "instructions")
        HL_EACH_IN (const HlStep, step, machine->steps)
            if (step->part == part)
                put_instruction(data, loop, step);
    hl_json_end_object(data->json);
}

/* Returns false if its code does not fit into the `room` that is left. */
static bool put_parts(const HlHtmlData *data, const HlLoop *loop, guint *room)
{
    const guint count = loop->compiled.machine ? loop->compiled.machine->steps->len : 0;
    if (count > *room) {
        hl_json_null(data->json, "parts");
        return false;
    }
    *room -= count;
    HL_JSON_ARRAY (data->json, "parts")
        for (HlPart part = 0; count && part < HL_PART_COUNT; part++)
            put_part(data, loop, part);
    return true;
}

static void put_facts(const HlHtmlData *data, const HlLoop *loop)
{
    HlJson *json = data->json;
    hl_json_site(data->json, loop->site);
    hl_json_count(json, "end_line", MAX(loop->end_line, loop->site.line));
    hl_json_bool(json, "system", loop->site.file->is_system);
    hl_json_bool(json, "listed", hl_patch_touches_loop(data->view->changed, loop));
    const HlCall *call = hl_loop_user_call(loop);
    hl_json_string(json, "owner",
                   call ? hl_html_function_name(call->function) : hl_loop_owner(loop));
    hl_json_string(json, "library_owner", call ? hl_html_function_name(loop->function) : NULL);
    hl_json_string(json, "function", loop->function);
    hl_json_string(json, "inlined_into", loop->inlined_into);
    hl_html_put_loop_index(data, "parent", loop->parent);
    hl_json_string(json, "status", hl_loop_status(loop));
    hl_json_string(json, "tone", hl_html_tone(loop));
    hl_json_string(json, "group", hl_html_group(loop));
    hl_json_count(json, "samples", loop->time.own.samples);
    hl_html_put_share(data, "share", loop->time.own);
    hl_html_put_share(data, "total", loop->time.total);
    hl_json_string(json, "callees", hl_loop_call_time(data->analysis, loop, true));
    hl_json_string(json, "kernel", hl_loop_kernel_time(data->analysis, loop));
}

static void put_causes(HlJson *json)
{
    HL_JSON_OBJECT (json, "causes")
        for (HlCause cause = 0; cause < HL_CAUSE_COUNT; cause++)
            HL_JSON_OBJECT (json, hl_cause_name(cause)) {
                hl_json_string(json, "summary", hl_cause_help(cause)->summary);
                hl_json_string(json, "meaning", hl_cause_help(cause)->meaning);
            }
}

void hl_html_add_loops(HlHtmlData *data)
{
    guint room = MOST_INSTRUCTIONS, cut = 0;
    HL_JSON_ROWS (data->json, "loops", const HlLoop, loop, data->analysis->loops) {
        put_facts(data, loop);
        hl_json_calls(data->json, loop);
        put_heat(data, loop);
        hl_html_add_advice(data, loop);
        cut += !put_parts(data, loop, &room);
    }
    put_causes(data->json);
    if (cut)
        HL_HTML_CUT(data, "The assembly of %s, coldest first; 'hotloop annotate --asm' shows it.",
                    hl_text_count(cut, "loop"));
}
