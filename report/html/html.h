/* The HTML report: one page that holds every view. */
#pragma once

#include "report/common/view.h"

HlWriter hl_write_html;
