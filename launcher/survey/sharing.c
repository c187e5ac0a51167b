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

static GPtrArray *sockets(void)
{
    GPtrArray *paths = pool_list();
    g_autoptr(GDir) folder = g_dir_open(shared.folder, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        list_add(paths, pool_printf("%s/%s", shared.folder, name));
    return paths;
}

static bool user_shares_already(const Host *host)
{
    const Child *ssh = child_run(list_of("ssh", "-G", host->name), SSH_SECONDS);
    return !ssh->succeeded || strstr(ssh->out->str, "\ncontrolpath ");
}

void sharing_begin(const Request *request, const GPtrArray *hosts)
{
    const Host *last = list_last(hosts);
    guint remote = hosts->len - ((const Host *)hosts->pdata[0])->local;
    if (shared.folder || remote == 0 || remote > MOST_HOSTS ||
        request->settings->ssh_persist == 0 || !ssh_is_used(request->job) ||
        ssh_is_customised(request->job))
        return;
    shared.request = request;
    for (int number = 0; number < MOST_FOLDERS && !shared.folder; number++) {
        const char *folder = pool_printf("/tmp/gpirun-ssh-%u-%d", getuid(), number);
        shared.lock = lock_private_folder(folder);
        shared.folder = shared.lock >= 0 ? folder : NULL;
    }
    children_on_interrupt(sharing_close);
    /* Live sockets show that this was asked a moment ago. */
    if (shared.folder && sockets()->len == 0 && user_shares_already(last))
        sharing_close();
}

const char *sharing_variable(bool opens_connections)
{
    if (!shared.folder)
        return NULL;
    const Settings *settings = shared.request->settings;
    const char *mode =
        opens_connections
            ? pool_printf("auto -oControlPersist=%d -oConnectTimeout=%d", settings->ssh_persist,
                          CLAMP(settings->probe_timeout / 4, 1, MOST_CONNECT_SECONDS))
            : "no";
    return pool_printf("%s=-oControlPath=%s/%%C -oControlMaster=%s",
                       mca_launcher_variable(shared.request->runtime->flavor, "plm_rsh_args"),
                       shared.folder, mode);
}

void sharing_hand_over(void)
{
    if (shared.folder)
        fcntl(shared.lock, F_SETFD, 0);
}

void sharing_close(void)
{
    if (!shared.folder)
        return;
    GPtrArray *children = pool_list();
    const GPtrArray *paths = sockets();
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
