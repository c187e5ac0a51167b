/* Rung 2: each host has this Open MPI, and its daemon can connect back to mpirun. */
#include "launcher/doctor/ladder.h"
#include "launcher/doctor/notes.h"
#include "launcher/survey/ssh.h"
#include "launcher/survey/tools.h"
#include "launcher/survey/triage.h"
#include "pmix/basics.h"

#include <sys/socket.h>
#include <unistd.h>

/* For mpirun, when there is already reason to think that it will hang. */
enum { DOUBTFUL_SECONDS = 5 };

#define NO_WAY_BACK "gpirun-no-way-back "

/* $1: a port. Calls it at the address that this login came from, if that is IPv4. */
static const char CALL_BACK[] =
    "a=${SSH_CLIENT%% *}; case $a in *:*|'') exit;; esac; "
    "timeout 3 bash -c ': >/dev/tcp/$0/$1' \"$a\" \"$1\"; case $? in "
    "124) echo \"" NO_WAY_BACK "$a gets no answer\";; 1) echo \"" NO_WAY_BACK "$a is rejected\";; "
    "esac";

/* Only a suspicion, since behind a jump host the daemon may know a better address. */
static Report *try_way_back(const Climb *climb, const GPtrArray *hosts)
{
    Report *suspicion = report_draft(climb->report);
    /* On a free port. Nothing is ever read from it: the kernel completes each call by itself. */
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    listen(listener, SOMAXCONN);
    int port = socket_port(listener);
    const GPtrArray *children =
        ssh_run(climb->request->job, hosts,
                (Errand){CALL_BACK, list_of(pool_number(port)), NULL, climb_login_deadline(climb)});
    close(listener);
    for (guint i = 0; i < children->len; i++) {
        char *fault = strstr(((const Child *)children->pdata[i])->out->str, NO_WAY_BACK);
        if (fault)
            report_seen(suspicion, CODE_NO_CONNECT_BACK, SEVERITY_ERROR,
                        ((const Host *)hosts->pdata[i])->name, "a call to port %d of %s", port,
                        g_strchomp(fault + strlen(NO_WAY_BACK)));
    }
    return suspicion;
}

static void diagnose(Climb *climb, const Notes *notes, const Report *suspicion)
{
    const Request *request = climb->request;
    if (climb_remote_hosts(climb)->len && triage(request, job_hosts(request->job), notes->said,
                                                 climb_login_deadline(climb), climb->report))
        return;
    report_merge(climb->report, suspicion);
    if (suspicion->diagnostics->len)
        return;
    Diagnostic *diagnostic = report_add(
        climb->report, notes->timed_out ? CODE_PROBE_TIMEOUT : CODE_PROBE_FAILED, SEVERITY_ERROR,
        "mpirun %s to start a shell on each host", notes->timed_out ? "takes too long" : "fails");
    diagnostic->quotation = notes->said;
    diagnostic->fix = "try 'mpirun hostname' with the same hosts, and '--mca plm_base_verbose 5'";
}

RungResult rung_mpi(Climb *climb)
{
    const Request *request = climb->request;
    const GPtrArray *hosts = job_hosts(request->job);
    const GPtrArray *remote = climb_remote_hosts(climb);
    climb_take_up(climb);
    if (report_refuses(climb->report) || !tools_find(climb->report))
        return RUNG_FAILED;
    screen_progress("having the hosts connect back");
    const Report *suspicion = try_way_back(climb, remote);
    screen_progress("starting mpirun");
    int seconds = suspicion->diagnostics->len ? DOUBTFUL_SECONDS : request->settings->probe_timeout;
    Notes notes = notes_from_shells(request, hosts, seconds);
    if (!notes_all_done(&notes, hosts)) {
        diagnose(climb, &notes, suspicion);
        return RUNG_FAILED;
    }
    climb->summary = pool_printf("version %s%s", runtime_release(request->runtime),
                                 remote->len ? " starts on each host, and connects back" : "");
    return RUNG_PASSED;
}
