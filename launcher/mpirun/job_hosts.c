/* Where a job's hosts come from. The first that applies: -H, --hostfile, a rankfile, the
 * allocation, a default hostfile, the local host. In an allocation the first two only select. */
#include "config/input.h"
#include "launcher/mpirun/hostfile.h"
#include "launcher/mpirun/job.h"

static const HostList *allocated(const Job *job)
{
    return job->allocation ? job->allocation->hosts : NULL;
}

static const HostList *local_first(const HostList *list)
{
    HostList *ordered = host_list_new();
    for (int local = 1; local >= 0; local--)
        FOR_EACH (const Share, share, list->shares)
            if (share->host->local == local)
                host_list_add(ordered, *share);
    ordered->mentions = list->mentions;
    ordered->text = list->text;
    return ordered;
}

static const char *find_default_hostfile(const Job *job, const char *configured)
{
    const char *path = options_last_value(job->options, ROLE_DEFAULT_HOSTFILE);
    path = path ? path : mca_launcher(job->mca, "orte_default_hostfile");
    if (path || configured)
        return !path ? configured : g_str_equal(path, "none") ? NULL : path;
    Flavor flavor = job->runtime->flavor;
    path = pool_printf("%s/%s-default-hostfile", mca_system_folder(job->runtime, flavor),
                       flavor == ORTE ? "openmpi" : "prte");
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? path : NULL;
}

/* What "+n2" counts in: the allocation, or else a hostfile that -H would otherwise displace. */
static const HostList *relative_to(const Job *job, const Context *context)
{
    const char *path = options_last_value(context->segment->options, ROLE_HOSTFILE);
    path = path ? path : find_default_hostfile(job, NULL);
    const HostList *known =
        job->allocation || !path ? allocated(job) : hostfile_read(path, job->table, false, NULL);
    return known ? local_first(known) : NULL;
}

static bool use_dash_host(const Job *job, Context *context, const char *text, GError **error)
{
    HostList *list = host_list_new();
    bool plain = true;
    const HostList *known = strchr(text, '+') ? relative_to(job, context) : NULL;
    bool good = host_list_parse(list, job->table, text, known, &plain, error);
    FOR_EACH (const Share, share, list->shares)
        good =
            good && (job->runtime->flavor == PRRTE || host_check_dotted_user(share->host, error));
    if (!good) {
        g_prefix_error(error, "-H: ");
        return false;
    }
    context->hosts = list->shares->len ? list : NULL;
    context->from_dash_host = true;
    context->form = plain ? HOSTS_AS_TYPED : HOSTS_REWRITTEN;
    return true;
}

static bool use_hostfile(const Job *job, Context *context, const char *path, GError **error)
{
    context->hosts = hostfile_read(path, job->table, job->mapping.kind == MAP_SEQ, error);
    context->hostfile = path;
    context->form = HOSTS_AS_FILE;
    return context->hosts != NULL;
}

/* As under mpirun, a --hostfile beside a -H is not read. */
static bool read_named_hosts(const Job *job, Context *context, GError **error)
{
    GPtrArray *values = pool_list();
    const GPtrArray *lists = options_with(context->segment->options, ROLE_HOST);
    FOR_EACH (const Option, option, lists)
        list_add(values, option->values[0]);
    if (values->len)
        return use_dash_host(job, context, pool_join(values, ","), error);
    const GPtrArray *files = options_with(context->segment->options, ROLE_HOSTFILE);
    if (files->len > 1)
        return input_error(error, "two hostfiles for one program; join them into one");
    return files->len == 0 || (use_hostfile(job, context, option_meaning(files->pdata[0]), error) &&
                               (context->hosts->shares->len ||
                                input_error(error, "%s: names no host", context->hostfile)));
}

static bool use_default_hosts(const Job *job, Context *first, const char *configured,
                              GError **error)
{
    const char *dash_host = mca_launcher(job->mca, "orte_default_dash_host");
    if (dash_host && job->runtime->flavor == ORTE && !job->allocation)
        return use_dash_host(job, first, dash_host, error);
    const char *path = job->allocation ? NULL : find_default_hostfile(job, configured);
    if (path && !use_hostfile(job, first, path, error))
        return false;
    /* A default hostfile may hold only comments, as Open MPI's own does. */
    path = path && first->hosts->shares->len ? path : NULL;
    first->hostfile = path;
    if (path || job->allocation) {
        first->hosts = local_first(path ? first->hosts : allocated(job));
        first->form = path || !job->allocation->native ? HOSTS_AS_FILE : HOSTS_AS_TYPED;
        return true;
    }
    HostList *alone = host_list_new();
    host_list_add(alone,
                  (Share){host_table_get(job->table, "localhost", NULL), ALL_CORES, false, 0});
    first->hosts = alone;
    first->form = HOSTS_AS_TYPED;
    return true;
}

static bool read_ranked_hosts(Job *job, GError **error)
{
    const char *path = job->mapping.file;
    if (!path || !job_is_placed_by_hand(job))
        return true;
    job->ranked = job->mapping.kind == MAP_SEQ
                      ? hostfile_read(path, job->table, true, error)
                      : rankfile_read(path, job->table, job_pool(job), error);
    return job->ranked != NULL;
}

/* A scheduler's count, or a [host] section's, stands in for a missing one. */
static bool settle_slots(const Job *job, Context *context, GError **error)
{
    FOR_EACH (Share, share, context->hosts->shares) {
        Host *host = share->host;
        const Share *granted = job->allocation ? host_list_find(allocated(job), host) : NULL;
        if (job->allocation && !granted && job->allocation->native) {
            /* ORTE passes over such a host in -H; every other way of naming one is fatal. */
            if (!context->from_dash_host || job->runtime->flavor != ORTE)
                return input_error(error, "%s is not in this %s allocation", host->name,
                                   job->allocation->scheduler);
            host->left_out = true;
        }
        int given = granted ? granted->slots : host->config->slots;
        if (given == UNSET || share->counted || (granted && share->slots != ALL_CORES))
            continue;
        *share = (Share){host, given, true, 0};
        if (!granted)
            context->form = HOSTS_REWRITTEN;
    }
    return true;
}

/* "--mca ras ^slurm" is how a launch steps outside its allocation. */
static bool ignores_slurm(const Job *job)
{
    const char *chosen = mca_launcher(job->mca, "ras");
    return chosen && *chosen && (*chosen == '^') == (strstr(chosen, "slurm") != NULL);
}

static bool resolves_names(const Job *job)
{
    FOR_EACH (const Option, option, job->options)
        if (option_is(option, "do-not-resolve"))
            return false;
    return job->runtime->flavor == ORTE;
}

bool job_read_hosts(Job *job, const Config *config, const char *default_hostfile, GError **error)
{
    job->table = host_table_new(config, resolves_names(job),
                                mca_launcher_is_on(job->mca, "orte_keep_fqdn_hostnames"));
    if (!allocation_read(job->table, &job->allocation, error))
        return false;
    if (job->allocation && job->allocation->native && ignores_slurm(job))
        job->allocation = NULL;
    bool named = false;
    FOR_EACH (Context, context, job->contexts) {
        if (!read_named_hosts(job, context, error))
            return false;
        named |= context->hosts != NULL;
    }
    if (!read_ranked_hosts(job, error))
        return false;
    Context *first = job->contexts->pdata[0];
    bool only_places = job->runtime->flavor == PRRTE && job->mapping.kind == MAP_RANKFILE;
    if (!named && job->ranked && !only_places)
        first->hosts = job->ranked;
    else if (!named && !use_default_hosts(job, first, default_hostfile, error))
        return false;
    FOR_EACH (Context, context, job->contexts)
        if (context->hosts && !settle_slots(job, context, error))
            return false;
    return true;
}
