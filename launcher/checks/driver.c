/* Whether the driver starts, and suits the libraries that the job loads. */
#include "launcher/checks/checks.h"
#include "pmix/nvidia.h"

#include <stdlib.h>

static const char *how_it_was_found(const Node *node, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const GPtrArray *entries = pool_split(node_value(node, "LD_LIBRARY_PATH"), ":");
    FOR_EACH (const char, entry, entries)
        if (g_str_equal(pool_take(g_canonicalize_filename(entry, "/")),
                        pool_take(g_canonicalize_filename(folder, "/"))))
            return pool_printf("%s, through the entry %s of LD_LIBRARY_PATH", path, entry);
    return pool_printf("%s, through the program's RPATH or /etc/ld.so.conf", path);
}

static const char *versions_of(const Node *node, const char *library)
{
    return pool_printf("%s does not match kernel module %s", library,
                       *node->host->kernel_driver ? node->host->kernel_driver
                                                  : "(version unknown)");
}

static void check_cuda(const HostPlan *host, Severity severity, Report *report)
{
    const Node *node = host->node;
    const char *name = host->host->name;
    const char *silence = node_silence(node, "CUDA");
    if (silence) {
        report_seen(report, g_str_equal(silence, "hung") ? CODE_DRIVER_HUNG : CODE_DRIVER_ERROR,
                    severity, name, "CUDA %s while starting", silence);
        return;
    }
    switch (node->cuda->status) {
    case CUDA_ERROR_STUB_LIBRARY:
        report_seen(report, CODE_DRIVER_STUB, severity, name, "%s",
                    how_it_was_found(node, node->cuda->path));
        break;
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        report_seen(report, CODE_DRIVER_MISMATCH, severity, name, "%s",
                    versions_of(node, node->cuda->path));
        break;
    case CUDA_ERROR_SYSTEM_NOT_READY:
        report_seen(report, CODE_FABRIC_NOT_READY, severity, name,
                    "cuInit gives 802, system not yet initialized");
        break;
    default:
        if (node->cuda->status == CUDA_ERROR_INVALID_DEVICE && node_value(node, MASK_VARIABLE))
            report_seen(report, CODE_BAD_MASK, severity, name, MASK_VARIABLE "=%s",
                        node_value(node, MASK_VARIABLE));
        else
            report_seen(report, CODE_DRIVER_ERROR, severity, name, "cuInit gives %ld",
                        node->cuda->status);
    }
}

/* NCCL 2.13 to 2.20 open the driver by its unversioned name. */
static void check_unversioned_stub(const Plan *plan, const HostPlan *host, Report *report)
{
    long version = nccl_version_on(host);
    bool breaks = version >= NCCL_RELEASE(2, 13, 0) && version < NCCL_RELEASE(2, 21, 0);
    Diagnostic *diagnostic =
        report_seen(report, CODE_DRIVER_STUB, breaks ? plan_nccl_severity(plan) : SEVERITY_WARNING,
                    host->host->name, "%s", how_it_was_found(host->node, host->node->stub->path));
    diagnostic->headline =
        "NCCL 2.13 to 2.20 would load the CUDA toolkit's stub in place of the driver";
}

/* CUDA works without NVML, but NCCL does not. */
static void check_nvml(const HostPlan *host, Severity severity, Report *report)
{
    const Node *node = host->node;
    const char *name = host->host->name;
    const char *silence = node_silence(node, "NVML");
    if (silence)
        report_seen(report, g_str_equal(silence, "hung") ? CODE_DRIVER_HUNG : CODE_DRIVER_ERROR,
                    severity, name, "NVML %s", silence);
    else if (!node->nvml || node->nvml->status == NVML_SUCCESS)
        return;
    else if (node->nvml->status == NVML_ERROR_LIB_RM_VERSION_MISMATCH)
        report_seen(report, CODE_DRIVER_MISMATCH, severity, name, "%s",
                    versions_of(node, node->nvml->path));
    else if (strstr(node->nvml->path, "/stubs/"))
        report_seen(report, CODE_DRIVER_STUB, severity, name, "%s",
                    how_it_was_found(node, node->nvml->path));
    else
        report_seen(report, CODE_DRIVER_ERROR, severity, name, "nvmlInit gives %ld",
                    node->nvml->status);
}

/* From CUDA 11 on, a driver runs any runtime of its own major version. */
static void check_runtime(const Plan *plan, const HostPlan *host, Report *report)
{
    const LibraryFact *runtime = node_library(host->node, UNKNOWN, "libcudart.so.");
    long driver = host->node->cuda->version;
    long needed = runtime ? strtol(runtime->name + strlen("libcudart.so."), NULL, 10) : 0;
    if (runtime && driver > 0 && driver / 1000 < needed)
        report_seen(report, CODE_DRIVER_TOO_OLD, plan_library_severity(plan), host->host->name,
                    "the driver supports CUDA %ld.%ld, and the program loads %s", driver / 1000,
                    driver % 1000 / 10, runtime->name);
}

static void check_gpu_count(const HostPlan *host, Severity severity, Report *report)
{
    guint found = host->node->devices->len;
    guint listed = 0;
    FOR_EACH (const GpuFact, gpu, host->node->gpus)
        listed += gpu->status == NVML_SUCCESS;
    if ((int)MAX(found, listed) < host->host->config->expected_gpus)
        report_seen(report, CODE_GPU_COUNT, severity, host->host->name, "%u of %d",
                    MAX(found, listed), host->host->config->expected_gpus);
}

void check_drivers(const Plan *plan, Report *report)
{
    const Context *lead = request_lead_context(plan->request);
    bool wants_all = lead->np_auto || plan->placement->outcome != PLACED ||
                     plan->request->settings->skip_bad_hosts;
    FOR_EACH (const HostPlan, host, plan->hosts) {
        /* Under mpirun, a fault on a host that gets no rank does no harm. */
        Severity most = (host->ranks > 0 || wants_all) && !lead->program->need.optional
                            ? SEVERITY_ERROR
                            : SEVERITY_WARNING;
        if (node_has_driver_fault(host->node)) {
            check_cuda(host, MIN(most, plan_library_severity(plan)), report);
            continue;
        }
        /* A scheduler's cgroup hides the GPUs that it did not grant. */
        if (!plan->job->allocation)
            check_gpu_count(host, most, report);
    }
}

void check_driver_libraries(const Plan *plan, const GPtrArray *hosts, Report *report)
{
    FOR_EACH (const HostPlan, host, hosts) {
        if (host->node->devices->len == 0 || !host->node->cuda || !plan_needs_gpus(plan))
            continue;
        check_runtime(plan, host, report);
        check_nvml(host, plan_nccl_severity(plan), report);
        if (!host->node->nvml && !node_silence(host->node, "NVML") && plan->nccl == NCCL_CERTAIN)
            report_seen(report, CODE_LIBRARY_MISSING, plan_nccl_severity(plan), host->host->name,
                        "libnvidia-ml.so.1, which NCCL opens");
        if (host->node->stub)
            check_unversioned_stub(plan, host, report);
    }
}
