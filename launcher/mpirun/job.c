#include "launcher/mpirun/job.h"

#include "config/input.h"

static bool read_np(Context *context, Flavor flavor, GError **error)
{
    const GPtrArray *typed = options_with(context->segment->options, ROLE_NP);
    if (typed->len == 0)
        return true;
    const Option *option = typed->pdata[flavor == ORTE ? typed->len - 1 : 0];
    context->np_auto = g_ascii_strcasecmp(option->values[0], "auto") == 0;
    /* An empty count, as from -np "$UNSET", is none. */
    return context->np_auto || !*option->values[0] ||
           input_leading_count(option->values[0], MAX_RANKS, &context->np) ||
           input_error(error, "%s takes a number up to %d, or 'auto', not '%s'", option->spelling,
                       MAX_RANKS, option->values[0]);
}

Job *job_new(const CommandLine *line, const Runtime *runtime, GError **error)
{
    Job *job = pool_new(Job);
    *job = (Job){.runtime = runtime, .contexts = pool_list(), .options = pool_list()};
    FOR_EACH (const Segment, segment, line->segments) {
        Context *context = pool_new(Context);
        context->segment = segment;
        if (!read_np(context, runtime->flavor, error))
            return NULL;
        list_add(job->contexts, context);
        list_extend(job->options, segment->options);
    }
    job->mca = mca_read(runtime, job->options);
    const Segment *first = line->segments->pdata[0];
    job->mapping = mapping_read(runtime->flavor == ORTE ? job->options : first->options, job->mca);
    return job;
}

Job *job_copy(const Job *job)
{
    Job *copy = pool_copy(job);
    copy->contexts = pool_list();
    FOR_EACH (const Context, context, job->contexts)
        list_add(copy->contexts, pool_copy(context));
    return copy;
}

static Host *current_host(Host *host)
{
    host = host->same_as ? host->same_as : host;
    return host->left_out ? NULL : host;
}

/* Returns `list` itself when nothing changes. */
static const HostList *current_list(const HostList *list)
{
    bool changes = false;
    FOR_EACH (const Share, share, list->shares)
        changes |= current_host(share->host) != share->host;
    if (!changes)
        return list;
    HostList *current = host_list_new();
    FOR_EACH (const Share, share, list->shares) {
        Share moved = *share;
        moved.host = current_host(share->host);
        bool named_again = moved.host && host_list_find(current, moved.host);
        if (moved.host && !(named_again && moved.slots == ALL_CORES))
            host_list_add(current, moved);
    }
    return current;
}

Job *job_on_current_hosts(const Job *job)
{
    Job *current = job_copy(job);
    FOR_EACH (Context, context, current->contexts) {
        /* Outside an allocation, a context that names no hosts follows the others' lists. */
        if (!context->hosts && !job->allocation)
            continue;
        const HostList *named = context->hosts ? context->hosts : job->allocation->hosts;
        const HostList *list = current_list(named);
        if (list != named) {
            context->hosts = list;
            context->form = HOSTS_REWRITTEN;
        }
    }
    return current;
}

const HostList *job_pool(const Job *job)
{
    if (job->allocation)
        return job->allocation->hosts;
    HostList *pool = host_list_new();
    FOR_EACH (const Context, context, job->contexts)
        if (context->hosts)
            FOR_EACH (const Share, share, context->hosts->shares)
                if (!host_list_find(pool, share->host))
                    host_list_add(pool, *share);
    return pool;
}

GPtrArray *job_hosts(const Job *job)
{
    GPtrArray *lists = pool_list();
    FOR_EACH (const Context, context, job->contexts)
        if (context->hosts || job->allocation)
            list_add(lists, context->hosts ? context->hosts : job->allocation->hosts);
    if (job->ranked)
        list_add(lists, job->ranked);
    GPtrArray *hosts = pool_list();
    g_autofree bool *is_named = g_new0(bool, job->table->all->len);
    FOR_EACH (const HostList, list, lists) {
        FOR_EACH (const Share, share, list->shares) {
            Host *host = share->host;
            if (!is_named[host->index] && current_host(host) == host &&
                !(host->local && job->mapping.nolocal))
                g_ptr_array_insert(hosts, host->local ? 0 : -1, host);
            is_named[host->index] = true;
        }
    }
    return hosts;
}

bool job_has_option(const Job *job, Role role)
{
    return options_with(job->options, role)->len > 0;
}

bool job_is_placed_by_hand(const Job *job)
{
    return job->mapping.kind == MAP_SEQ || job->mapping.kind == MAP_RANKFILE;
}

/* mpirun adds Java's class path only when it sees the program's own name. */
bool job_allows_wrapper(const Job *job)
{
    FOR_EACH (const Context, context, job->contexts)
        if (g_str_equal(context->segment->argv->pdata[0], "java"))
            return false;
    return !job_has_option(job, ROLE_DIRECT);
}
