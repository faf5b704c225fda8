#include "correlate/model/plan.h"

const char *hl_allowance_name(HlAllowance allowance)
{
    static const char *const names[] = {"", "promise", "rounding", "promise,rounding"};
    return names[allowance];
}

bool hl_allowance_parse(const char *text, HlAllowance *allowance)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    HlAllowance all = 0;
    for (char **word = words; *word; word++) {
        const HlAllowance one = g_str_equal(*word, "promise")    ? HL_ALLOW_PROMISE
                                : g_str_equal(*word, "rounding") ? HL_ALLOW_ROUNDING
                                                                 : 0;
        if (!one)
            return false;
        all |= one;
    }
    *allowance = all;
    return true;
}

static GArray *new_steps(void)
{
    return g_array_new(false, false, sizeof(HlPlanStep));
}

HlTuning *hl_tuning_new(void)
{
    const HlTuning tuning = {.steps = new_steps(),
                             .flags = g_array_new(false, false, sizeof(HlPlanFlags)),
                             .promises = g_ptr_array_new(),
                             .offers = g_array_new(false, false, sizeof(HlOffer)),
                             .dropped = new_steps()};
    return g_memdup2(&tuning, sizeof tuning);
}

void hl_tuning_free(HlTuning *tuning)
{
    if (!tuning)
        return;
    HL_EACH_IN (const HlOffer, offer, tuning->offers)
        g_array_unref(offer->steps);
    g_array_unref(tuning->offers);
    g_array_unref(tuning->steps);
    g_array_unref(tuning->flags);
    g_array_unref(tuning->dropped);
    g_ptr_array_unref(tuning->promises);
    g_free(tuning);
}

GArray *hl_tuning_add_offer(HlTuning *tuning, HlAllowance allowance, double speedup)
{
    const HlOffer offer = {allowance, speedup, new_steps()};
    g_array_append_val(tuning->offers, offer);
    return offer.steps;
}
