#include "correlate/record/ranks.h"

#include <sys/socket.h>

/* -1 unless it is a rank, size, step or descriptor. Slurm's special steps are near 2^32. */
static int number_in(const char *text)
{
    guint64 number;
    return text && g_ascii_string_to_unsigned(text, 10, 0, HL_MAX_RANKS, &number, NULL)
               ? (int)number
               : -1;
}

static int variable(const char *name)
{
    return number_in(g_getenv(name));
}

/* A batch script has no step, and the shell of `srun --pty` is no rank either. */
static bool in_slurm_step(void)
{
    return MAX(variable("SLURM_STEP_ID"), variable("SLURM_STEPID")) >= 0 &&
           !g_getenv("SLURM_PTY_PORT");
}

static bool find_place(HlRank *rank)
{
    /* mpiexec comes first, since inside Slurm its ranks inherit the variables of its daemons. */
    static const struct {
        const char *rank, *size;
        bool needs_step;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", false},
        {"PMI_RANK", "PMI_SIZE", false},
        {"PMI_ID", "PMI_SIZE", false},
        {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", false},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        *rank = (HlRank){.rank = variable(launchers[i].rank), .size = variable(launchers[i].size)};
        if (rank->rank < 0 || (launchers[i].needs_step && !in_slurm_step()))
            continue;
        if (rank->size < 0 && launchers[i].needs_step)
            rank->size = variable("SLURM_NTASKS");
        rank->size = rank->size > rank->rank ? rank->size : 0;
        return true;
    }
    return false;
}

static bool add_variables(GString *id, const char *const *names)
{
    const size_t before = id->len;
    for (; *names; names++)
        if (g_getenv(*names))
            g_string_append_printf(id, "%s=%s ", *names, g_getenv(*names));
    return id->len > before;
}

/* MPICH has no job ID, but PMI_FD was made by a proxy, and on every host the proxy's command line
 * holds the address at which mpiexec listens. Nothing is read from the descriptor. */
static void add_mpich_proxy(GString *id, HlRank *rank)
{
    struct ucred proxy;
    socklen_t size = sizeof proxy;
    g_autofree char *words = NULL;
    size_t length;
    if (getsockopt(variable("PMI_FD"), SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0 ||
        !g_file_get_contents(hl_intern_printf("/proc/%d/cmdline", proxy.pid), &words, &length,
                             NULL))
        return;
    for (size_t at = 0, next; (next = at + strlen(words + at) + 1) < length; at = next)
        if (g_str_equal(words + at, "--control-port"))
            g_string_append_printf(id, "%s ", words + next);
    /* A later job may get the same port. On one host, the proxy itself tells them apart. */
    if (variable("MPI_LOCALNRANKS") == rank->size) {
        g_string_append_printf(id, "%d ", proxy.pid);
        rank->is_unique = true;
    }
}

bool hl_rank_from_environment(HlRank *rank)
{
    static const char *const mpi[] = {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
                                      "OMPI_MCA_orte_precondition_transports", "PMI_JOBID", NULL};
    static const char *const slurm[] = {"SLURM_JOB_ID", "SLURM_JOBID",         "SLURM_STEP_ID",
                                        "SLURM_STEPID", "SLURM_RESTART_COUNT", NULL};
    if (!find_place(rank))
        return false;
    g_autoptr(GString) id = g_string_new(NULL);
    rank->is_unique = add_variables(id, mpi);
    if (!id->len)
        add_mpich_proxy(id, rank);
    /* Under mpiexec, the ranks on its own host may lie outside the step that the others are in. */
    if (!id->len && in_slurm_step())
        rank->is_unique = add_variables(id, slurm);
    rank->id = hl_intern(id->str);
    return true;
}

int hl_ranks_next(const char *list, int from)
{
    if (!*list)
        return from;
    int next = -1;
    g_auto(GStrv) ranges = g_strsplit(list, ",", -1);
    for (char **range = ranges; *range; range++) {
        char *dash = strchr(*range, '-');
        if (dash)
            *dash = '\0';
        const int low = number_in(*range), high = dash ? number_in(dash + 1) : low;
        if (low < 0 || high < low)
            return -1;
        if (high >= from && (next < 0 || MAX(low, from) < next))
            next = MAX(low, from);
    }
    return next;
}
