#include "launcher/survey/sharing.h"

#include "launcher/survey/ssh.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Past 64 hosts, mpirun has its daemons open most of the connections. */
enum { MOST_HOSTS = 64, MOST_FOLDERS = 64, SSH_SECONDS = 2, MOST_CONNECT_SECONDS = 20 };

static struct {
    const char *folder; /* NULL when not sharing */
    int lock;
    const char *tag; /* starts the sockets' names, so that other ssh arguments get their own */
    const Request *request;
} shared;

/* Returns the descriptor that holds the lock, or -1. */
static int lock_private_folder(const char *folder)
{
    mkdir(folder, S_IRWXU);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd >= 0 && (flock(fd, LOCK_EX | LOCK_NB) != 0 || fstat(fd, &status) != 0 ||
                    status.st_uid != getuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) ||
                    status.st_nlink == 0 || access(folder, W_OK) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

static GPtrArray *sockets(const char *tag)
{
    GPtrArray *paths = pool_list();
    g_autoptr(GDir) folder = g_dir_open(shared.folder, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_prefix(name, tag))
            list_add(paths, pool_printf("%s/%s", shared.folder, name));
    return paths;
}

static bool config_shares_already(const Job *job, const Host *host)
{
    GPtrArray *argv = ssh_command(job, host);
    g_ptr_array_insert(argv, 1, "-G");
    const Child *ssh = child_run(argv, SSH_SECONDS);
    return !ssh->succeeded || strstr(ssh->out->str, "\ncontrolpath ");
}

void sharing_begin(const Request *request, const GPtrArray *hosts)
{
    const Host *last = list_last(hosts);
    guint remote = hosts->len - ((const Host *)hosts->pdata[0])->local;
    const char *words = pool_join(ssh_users_words(request->job), " ");
    bool says_how = strcasestr(words, "control") || strstr(words, " -S") || strstr(words, " -M");
    if (shared.folder || remote == 0 || remote > MOST_HOSTS ||
        request->settings->ssh_persist == 0 || !ssh_is_used(request->job) ||
        !ssh_is_the_agent(request->job) || says_how)
        return;
    shared.request = request;
    shared.tag = pool_printf("%08x", g_str_hash(words));
    for (int number = 0; number < MOST_FOLDERS && !shared.folder; number++) {
        const char *folder = pool_printf("/tmp/gpirun-ssh-%u-%d", getuid(), number);
        shared.lock = lock_private_folder(folder);
        shared.folder = shared.lock >= 0 ? folder : NULL;
    }
    children_on_interrupt(sharing_close);
    /* Live sockets show that this was asked a moment ago. */
    if (shared.folder && sockets(shared.tag)->len == 0 && config_shares_already(request->job, last))
        sharing_close();
}

/* After the user's own arguments, since ssh keeps the first value of an option. */
static void add_arguments(Command *command, const char *mode)
{
    const Job *job = shared.request->job;
    const char *own = mca_launcher(job->mca, "plm_rsh_args");
    char *all = pool_printf("%s%s-oControlPath=%s/%s%%C -oControlMaster=%s", own ? own : "",
                            own ? " " : "", shared.folder, shared.tag, mode);
    guint typed;
    if (own && g_ptr_array_find(command->argv, own, &typed))
        command->argv->pdata[typed] = all;
    else
        list_add(
            command->env,
            pool_concat(mca_launcher_variable(job->runtime->flavor, "plm_rsh_args"), "=", all));
}

bool sharing_open(Command *command)
{
    if (!shared.folder)
        return false;
    const Settings *settings = shared.request->settings;
    add_arguments(command,
                  pool_printf("auto -oControlPersist=%d -oConnectTimeout=%d", settings->ssh_persist,
                              CLAMP(settings->probe_timeout / 4, 1, MOST_CONNECT_SECONDS)));
    return true;
}

void sharing_hand_over(Command *command)
{
    if (!shared.folder)
        return;
    add_arguments(command, "no");
    fcntl(shared.lock, F_SETFD, 0);
}

void sharing_close(void)
{
    if (!shared.folder)
        return;
    GPtrArray *children = pool_list();
    const GPtrArray *paths = sockets("");
    FOR_EACH (const char, path, paths) {
        GPtrArray *argv = list_of("ssh", "-F/dev/null", "-S", path, "-Oexit", "unused");
        list_add(children, child_start("ssh", argv, NULL, -1));
    }
    children_finish(children, seconds_from_now(SSH_SECONDS));
    FOR_EACH (const char, path, paths)
        unlink(path);
    rmdir(shared.folder);
    close(shared.lock);
    shared.folder = NULL;
}
