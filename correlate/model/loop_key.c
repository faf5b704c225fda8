#include "correlate/model/loop_key.h"

void *hl_loop_key(HlLoopKey key)
{
    return (void *)hl_intern_printf("%p %u %x\n%s\n%s", key.file, key.line, key.text,
                                    key.function ?: "", key.is_copy ? key.inlined_into ?: "" : "*");
}

void *hl_loop_copy_key(const HlLoop *loop)
{
    return hl_loop_key((HlLoopKey){hl_intern(loop->site.file->name), loop->site.line,
                                   loop->function, .is_copy = true,
                                   .inlined_into = loop->inlined_into});
}
