/* From the messages of a log to a report that has the root cause first. */
#pragma once

#include "launcher/explain/suspects.h"
#include "launcher/explain/tally.h"

/* `known` is NULL for a log of a launch that gpirun did not see. The report, which takes its
 * settings from `like`, is empty unless the log shows a failure. */
Report *diagnose(const Tally *tally, const Foreknowledge *known, const Report *like);
void diagnosis_print(const Report *report, const Tally *tally, FILE *out);
