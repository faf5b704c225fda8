/* Compresses a finished profile as `perf record -z` does. Its samples repeat a few call chains. */
#pragma once

/* Leaves the file as it is if it is not whole, would not shrink, or cannot be replaced. */
void hl_pack_profile(const char *path);
