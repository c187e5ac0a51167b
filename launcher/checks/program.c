/* Whether each host can start the program, with the right MPI and one NCCL. */
#include "launcher/checks/checks.h"
#include "launcher/survey/questions.h"

typedef struct {
    const Plan *plan;
    const HostPlan *host;
    const Question *question;
    long index;
    Severity severity;
    Report *report;
} Case;

static const Program *program_of(const Question *question)
{
    return question->programs->pdata[0];
}

static void check_presence(const Case *c, const ProgramFact *program)
{
    static const struct {
        Code code;
        const char *fault;
    } FAULTS[] = {
        [PROGRAM_MISSING] = {CODE_PROGRAM_MISSING, "is not found"},
        [PROGRAM_NOT_EXECUTABLE] = {CODE_PROGRAM_MISSING, "is not executable"},
        [PROGRAM_NO_FOLDER] = {CODE_WORKDIR_MISSING, "cannot be entered"},
        [PROGRAM_NO_FILE] = {CODE_PROGRAM_MISSING, "cannot be read"},
    };
    long status = CLAMP(program->status, PROGRAM_MISSING, PROGRAM_NO_FILE);
    Diagnostic *diagnostic =
        report_seen(c->report, FAULTS[status].code, c->severity, c->host->host->name, "%s %s",
                    program->path, FAULTS[status].fault);
    if (status == PROGRAM_NOT_EXECUTABLE)
        diagnostic->fix = "make it executable with chmod +x";
}

/* Every Open MPI since 3.0 has this name, and MPICH and its relatives have others. */
static void check_mpi(const Case *c)
{
    const Node *node = c->host->node;
    const char *name = c->host->host->name;
    const LibraryFact *mpi = node_library(node, c->index, "libmpi.so");
    mpi = mpi ? mpi : node_library(node, c->index, "libmpich.so");
    bool is_open_mpi = node_library(node, c->index, "libopen-pal.");
    Flavor built_for = node_library(node, c->index, "libopen-rte.") ? ORTE : PRRTE;
    if (!mpi && program_of(c->question)->is_nccl_tests && !program_of(c->question)->is_opaque)
        /* It might be linked to MPI statically. */
        report_seen(c->report, CODE_NOT_MPI, SEVERITY_WARNING, name, "%s loads no MPI library",
                    c->question->name);
    else if (mpi && *mpi->path && !is_open_mpi)
        /* Through PMIx, another MPI can run under this mpirun. Without it, each rank runs alone. */
        report_seen(c->report, CODE_WRONG_MPI,
                    node_library(node, c->index, "libpmix.") ? SEVERITY_WARNING : c->severity, name,
                    "%s is not Open MPI's", mpi->path);
    else if (mpi && *mpi->path && built_for != c->plan->job->runtime->flavor)
        report_seen(c->report, CODE_WRONG_MPI, SEVERITY_WARNING, name, "%s is from Open MPI %s",
                    mpi->path, built_for == ORTE ? "4 or older" : "5 or newer");
}

static void check_answer(const Case *c)
{
    const ProgramFact *program = c->host->node->programs->pdata[c->index];
    const char *name = c->host->host->name;
    if (program->status != PROGRAM_FOUND)
        check_presence(c, program);
    /* An emulator may be registered for it. */
    if (program->format == FORMAT_FOREIGN)
        report_seen(c->report, CODE_WRONG_ARCHITECTURE, SEVERITY_WARNING, name, "%s",
                    program->path);
    FOR_EACH (const LibraryFact, library, c->host->node->libraries)
        if (library->program == c->index && !*library->path)
            report_seen(c->report, CODE_LIBRARY_MISSING, c->severity, name, "%s", library->name);
    if (program->format == FORMAT_DYNAMIC && !c->question->is_prefix &&
        c->plan->placement->rank_hosts->len > 1)
        check_mpi(c);
}

static bool runs_there(const Question *question, const HostPlan *host)
{
    FOR_EACH (const Group, group, host->groups)
        if (g_ptr_array_find(question->programs, group->context->program, NULL))
            return true;
    return false;
}

static void check_question(const Plan *plan, const GPtrArray *hosts, const Question *question,
                           long index, Report *report)
{
    /* What stands behind a prefix that was not fully understood may not be the program at all. */
    const Program *program = program_of(question);
    bool is_doubtful = question->is_foreign_env ||
                       (program->start > 0 && program->is_opaque && !question->is_prefix);
    FOR_EACH (const HostPlan, host, hosts)
        if (runs_there(question, host))
            check_answer(&(Case){plan, host, question, index,
                                 is_doubtful ? SEVERITY_WARNING : SEVERITY_ERROR, report});
}

/* mpirun falls back to the home directory without a word. */
static void check_working_directory(const Plan *plan, const GPtrArray *hosts, Report *report)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *real = realpath(here, NULL);
    FOR_EACH (const HostPlan, host, hosts) {
        const char *there = host->node->host->folder;
        if (!job_has_option(plan->job, ROLE_WDIR) && host->node->host->is_home &&
            g_strcmp0(there, real) != 0 && !g_str_equal(there, here) &&
            !g_str_equal(here, g_get_home_dir()))
            report_seen(report, CODE_WORKDIR_MISSING, SEVERITY_WARNING, host->host->name,
                        "ranks would start in %s, not in %s", there, here);
    }
}

static const char *release_of(const HostPlan *host, const char *unused G_GNUC_UNUSED)
{
    return nccl_release_on(host);
}

/* From 2.23 on NCCL itself refuses any difference. Before that, a patch level may get by. */
static void check_nccl_versions(const Plan *plan, const GPtrArray *hosts, Report *report)
{
    const HostPlan *first = hosts->len ? hosts->pdata[0] : NULL;
    bool all_agree = true;
    FOR_EACH (const HostPlan, host, hosts)
        all_agree &= nccl_version_on(host) == nccl_version_on(first);
    if (all_agree)
        return;
    const char *usual = usual_value(hosts, release_of, NULL);
    FOR_EACH (const HostPlan, host, hosts) {
        const char *own = nccl_release_on(host);
        if (!own || g_str_equal(own, usual))
            continue;
        bool same_minor = strncmp(own, usual, (size_t)(strrchr(own, '.') + 1 - own)) == 0;
        bool may_work = same_minor && nccl_version_on(host) < NCCL_RELEASE(2, 23, 0);
        report_seen(report, CODE_NCCL_VERSION,
                    may_work ? SEVERITY_WARNING : plan_nccl_severity(plan), host->host->name,
                    "%s is %s, and other hosts have %s", host->node->nccl->path, own, usual);
    }
}

void check_programs(const Plan *plan, const GPtrArray *hosts, Report *report)
{
    /* Under --preload-binary and its like, mpirun brings the files itself. */
    if (job_has_option(plan->job, ROLE_DIRECT))
        return;
    const GPtrArray *questions = questions_for(plan->request);
    for (guint i = 0; i < questions->len; i++)
        check_question(plan, hosts, questions->pdata[i], i, report);
    check_working_directory(plan, hosts, report);
    check_nccl_versions(plan, hosts, report);
}
