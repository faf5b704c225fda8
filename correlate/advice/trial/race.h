/* Running an old and a new program in turn, for the speed-up and for their outputs. */
#pragma once

#include "correlate/advice/trial/workshop.h"
#include "correlate/loop.h"

/* `command` is for the shell, with {} for the program. Fills the proof's speed-up and output. */
bool hl_race(HlWorkshop *workshop, const char *command, unsigned rounds, const char *old,
             const char *new, HlProof *proof, GError **error);
