/* Two names for one machine. Boot ids alone cannot tell, since containers on a node share one. */
#pragma once

#include "launcher/report/report.h"
#include "launcher/survey/node.h"

/* Merges the surveyed hosts that have one host name and the same GPUs. Returns whether any did. */
bool identity_merge_aliases(const GPtrArray *hosts, Report *report);
void identity_merge(Host *alias, Host *host, Report *report);
