#include "launcher/survey/tools.h"

#include "config/input.h"
#include "launcher/survey/ssh.h"

#include <stdlib.h>
#include <sys/utsname.h>

/* $1: the installed folder; $2: the copy; $3: the mark. */
static const char LAUNCHER[] = "d=$1 c=$2 m=$3; shift 3; read -r id 2>/dev/null <\"$d/id\"; "
                               "[ \"$id\" = \"${c##*/}\" ] || { d=$c; [ ! -h \"${c%/*}\" ] && "
                               "[ -O \"${c%/*}\" ] && [ -d \"$c\" ]; } || "
                               "{ echo \"$m absent $OMPI_COMM_WORLD_RANK\" >&2; exit 1; }; "
                               "\"$d/gpirun-rank\" \"--search=$d\" \"$@\" || "
                               "{ echo \"$m failed $OMPI_COMM_WORLD_RANK\" >&2; exit 1; }";

/* $1: the copy; $2: the architecture; $3, $4: the sizes of the two programs on stdin. */
static const char COPIER[] =
    "fail() { echo \"$1\" >&2; exit 1; }; umask 077; p=${1%/*}; mkdir -p \"$p\" || exit; "
    "[ -h \"$p\" ] && fail \"$p is a link\"; [ -O \"$p\" ] || fail \"$p belongs to another user\"; "
    "[ -d \"$1\" ] && exit; "
    "[ \"$(uname -m)\" = \"$2\" ] || fail \"its CPU is $(uname -m), and this gpirun is for $2\"; "
    "t=$(mktemp -d \"$p/new.XXXXXX\") && cd \"$t\" || exit; trap \"rm -rf $t\" EXIT; "
    "cat >all && [ $(wc -c <all) -eq $(($3 + $4)) ] && head -c $3 all >gpirun-rank && "
    "tail -c $4 all >gpirun-probe && rm all && chmod 700 gpirun-* && "
    "./gpirun-rank -- /bin/true || exit; mv -T \"$t\" \"$1\" || [ -d \"$1\" ] && echo "
    "gpirun-copied";

const Tools *tools_find(Report *report)
{
    g_autofree char *self = realpath("/proc/self/exe", NULL);
    g_autofree char *bin = g_path_get_dirname(self ? self : ".");
    Tools tools = {.installed = pool_take(g_canonicalize_filename(TOOLS_FROM_BIN, bin))};
    g_autoptr(GError) error = NULL;
    const GPtrArray *id = input_lines(pool_printf("%s/id", tools.installed), &error);
    if (!id || id->len != 1) {
        report_add(report, CODE_TOOLS_UNUSABLE, SEVERITY_ERROR,
                   "this installation is incomplete: %s", error ? error->message : tools.installed)
            ->fix = "install gpirun again";
        return NULL;
    }
    char *user =
        g_strcanon(pool_text(g_get_user_name()), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    tools.copy = pool_printf("/var/tmp/gpirun-%s/%s", user, (const char *)id->pdata[0]);
    return pool_copy(&tools);
}

void tools_add_launcher(const Tools *tools, const char *mark, GPtrArray *argv)
{
    list_add_all(argv, "/bin/sh", "-c", LAUNCHER, "gpirun", tools->installed, tools->copy, mark);
}

static Errand copying_errand(const Tools *tools)
{
    static const char *const PROGRAMS[] = {"gpirun-rank", "gpirun-probe"};
    struct utsname system;
    uname(&system);
    GString *input = pool_string();
    GPtrArray *words = list_of(tools->copy, pool_text(system.machine));
    for (size_t i = 0; i < G_N_ELEMENTS(PROGRAMS); i++) {
        g_autofree char *bytes = NULL;
        gsize size = 0;
        g_file_get_contents(pool_printf("%s/%s", tools->installed, PROGRAMS[i]), &bytes, &size,
                            NULL);
        g_string_append_len(input, bytes, (gssize)size);
        list_add(words, pool_printf("%zu", size));
    }
    return (Errand){.script = COPIER, .words = words, .input = input};
}

bool tools_copy(const Tools *tools, const Job *job, const GPtrArray *hosts, gint64 deadline,
                Report *report)
{
    Errand errand = copying_errand(tools);
    errand.deadline = deadline;
    const GPtrArray *children = ssh_run(job, hosts, errand);
    bool all_have_it = true;
    for (guint i = 0; i < hosts->len; i++) {
        const Host *host = hosts->pdata[i];
        const Child *child = i < children->len ? children->pdata[i] : NULL;
        const GPtrArray *said = pool_split(child ? child->err->str : NULL, "\r\n");
        if (!child || !child->succeeded) {
            report_seen(report, CODE_TOOLS_UNUSABLE, SEVERITY_ERROR, host->name, "%s",
                        said->len ? (char *)list_last(said) : "the copy took too long");
            all_have_it = false;
        } else if (strstr(child->out->str, "gpirun-copied") && !host->local) {
            report_seen(report, CODE_TOOLS_COPIED, SEVERITY_NOTE, host->name, "%s", tools->copy);
        }
    }
    return all_have_it;
}
