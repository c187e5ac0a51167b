#include "launcher/survey/slurm_gpus.h"

#include "launcher/survey/children.h"
#include "launcher/survey/ssh.h"

enum { SCONTROL_SECONDS = 15 };

static bool starts_ranks_outside_slurm(const Job *job)
{
    bool in_step = g_getenv("SLURM_JOB_GPUS") || g_getenv("SLURM_STEP_GPUS");
    const GPtrArray *hosts = job_hosts(job);
    FOR_EACH (const Host, host, hosts)
        if (host->local ? !in_step : ssh_is_used(job))
            return true;
    return false;
}

/* Empty if there is no answer. */
static const char *describe_job(void)
{
    const Child *scontrol = child_run(
        list_of("scontrol", "--details", "show", "job", g_getenv("SLURM_JOBID")), SCONTROL_SECONDS);
    return scontrol->succeeded ? scontrol->out->str : "";
}

void slurm_ask_for_gpus(const Request *request)
{
    Job *job = request->job;
    if (!job->allocation || !job->allocation->native ||
        request_lead_context(request)->program->need.gpus_per_rank == 0 ||
        !starts_ranks_outside_slurm(job))
        return;
    Allocation *allocation = pool_copy(job->allocation);
    allocation->gpus = allocation_parse_slurm_gpus(describe_job(), job->table);
    job->allocation = allocation;
}
