#include "launcher/doctor/ladder.h"

#include "launcher/survey/ssh.h"

enum { MOST_LOGIN_SECONDS = 30 };

void climb_put_off(Climb *climb, Code code)
{
    GPtrArray *found = climb->report->diagnostics;
    for (guint i = found->len; i-- > 0;)
        if (((const Diagnostic *)found->pdata[i])->code == code)
            list_add(climb->later->diagnostics, g_ptr_array_remove_index(found, i));
}

void climb_take_up(Climb *climb)
{
    report_merge(climb->report, climb->later);
    climb->later = report_draft(climb->later);
}

GPtrArray *climb_remote_hosts(const Climb *climb)
{
    GPtrArray *remote = pool_list();
    const GPtrArray *hosts = job_hosts(climb->request->job);
    FOR_EACH (const Host, host, hosts)
        if (!host->local && ssh_is_used(climb->request->job))
            list_add(remote, host);
    return remote;
}

gint64 climb_login_deadline(const Climb *climb)
{
    return seconds_from_now(MIN(climb->request->settings->probe_timeout, MOST_LOGIN_SECONDS));
}

const char *counted(guint count, const char *noun)
{
    return pool_printf("%u %s%s", count, noun, count == 1 ? "" : "s");
}
