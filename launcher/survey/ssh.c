#include "launcher/survey/ssh.h"

#include "config/memory_file.h"

#include <fcntl.h>
#include <unistd.h>

enum { MOST_AT_ONCE = 64, CONNECT_SECONDS = 10 };

bool ssh_is_used(const Job *job)
{
    const char *chosen = mca_launcher(job->mca, "plm");
    if (chosen && *chosen != '^')
        return strstr(chosen, "rsh") || strstr(chosen, "ssh");
    return !job->allocation || !job->allocation->native || (chosen && strstr(chosen, "slurm"));
}

static const char *chosen_agent(const Job *job)
{
    const char *agent = mca_launcher(job->mca, "plm_rsh_agent");
    return agent ? agent : mca_launcher(job->mca, "orte_rsh_agent");
}

static GPtrArray *agent_words(const Job *job)
{
    const GPtrArray *alternatives = pool_split(chosen_agent(job), ":");
    GPtrArray *words = pool_split(alternatives->len ? alternatives->pdata[0] : "", " ");
    return words->len ? words : list_of("ssh");
}

bool ssh_is_the_agent(const Job *job)
{
    return g_str_equal(basename(agent_words(job)->pdata[0]), "ssh");
}

GPtrArray *ssh_users_words(const Job *job)
{
    GPtrArray *words = agent_words(job);
    list_extend(words, pool_split(mca_launcher(job->mca, "plm_rsh_args"), " "));
    return words;
}

GPtrArray *ssh_command(const Job *job, const Host *host)
{
    GPtrArray *argv = ssh_users_words(job);
    if (ssh_is_the_agent(job))
        list_add_all(argv, "-x", "-oBatchMode=yes",
                     pool_printf("-oConnectTimeout=%d", CONNECT_SECONDS));
    if (host->port)
        list_add_all(argv, "-p", pool_number(host->port));
    /* ORTE hands ssh the name without its domain. */
    bool shortens = job->runtime->flavor == ORTE && !job->table->keeps_domains &&
                    !g_hostname_is_ip_address(host->name);
    int length = (int)(shortens ? strcspn(host->name, ".") : strlen(host->name));
    list_add(argv, pool_printf("%s%s%.*s", host->user ? host->user : "", host->user ? "@" : "",
                               length, host->name));
    return argv;
}

static Child *start(const Job *job, const Host *host, const Errand *errand, const MemoryFile *input)
{
    GPtrArray *words = list_of("/bin/sh", "-c", errand->script, "sh");
    list_extend(words, errand->words);
    GPtrArray *argv = host->local ? pool_list() : ssh_command(job, host);
    FOR_EACH (const char, word, words)
        list_add(argv, host->local ? word : pool_take(g_shell_quote(word)));
    int own_position = input ? open(input->path, O_RDONLY | O_CLOEXEC) : -1;
    Child *child = child_start(argv->pdata[0], argv, NULL, own_position);
    if (input)
        close(own_position);
    return child;
}

static bool has_one_ended(void *running)
{
    FOR_EACH (const Child, child, (GPtrArray *)running)
        if (child->ended)
            return true;
    return false;
}

GPtrArray *ssh_run(const Job *job, const GPtrArray *hosts, Errand errand)
{
    const MemoryFile *input =
        errand.input ? memory_file_new(errand.input->str, errand.input->len) : NULL;
    GPtrArray *children = pool_list();
    GPtrArray *running = pool_list();
    do {
        for (guint i = running->len; i-- > 0;)
            if (((const Child *)running->pdata[i])->ended)
                g_ptr_array_remove_index(running, i);
        while (running->len < MOST_AT_ONCE && children->len < hosts->len) {
            list_add(children, start(job, hosts->pdata[children->len], &errand, input));
            list_add(running, list_last(children));
        }
    } while (running->len && children_wait(running, errand.deadline, has_one_ended, running));
    if (running->len)
        children_stop(running);
    if (input)
        close(input->fd);
    return children;
}
