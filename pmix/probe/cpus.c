/* The CPU topology: mpirun's placement depends on it, and gpirun shares it out among ranks. */
#include "pmix/probe/probe.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

/* By the names that --map-by gives them. */
static const struct {
    const char *name;
    hwloc_obj_type_t type;
} LEVELS[] = {
    {"package", HWLOC_OBJ_PACKAGE}, {"numa", HWLOC_OBJ_NUMANODE},   {"l3cache", HWLOC_OBJ_L3CACHE},
    {"l2cache", HWLOC_OBJ_L2CACHE}, {"l1cache", HWLOC_OBJ_L1CACHE},
};

static int cores_in(hwloc_topology_t topology, hwloc_obj_t object)
{
    return hwloc_get_nbobjs_inside_cpuset_by_type(topology, object->cpuset, HWLOC_OBJ_CORE);
}

static void list_objects(FILE *out, hwloc_topology_t topology)
{
    fprintf(out, "node=%d", cores_in(topology, hwloc_get_root_obj(topology)));
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++) {
        fprintf(out, " %s=", LEVELS[i].name);
        for (hwloc_obj_t object = NULL;
             (object = hwloc_get_next_obj_by_type(topology, LEVELS[i].type, object));)
            fprintf(out, "%d,", cores_in(topology, object));
    }
}

/* Only the CPUs that this process was given: a caller's taskset is a limit too. */
static void list_cores(FILE *out, hwloc_topology_t topology)
{
    hwloc_bitmap_t given = hwloc_bitmap_alloc_full();
    hwloc_get_cpubind(topology, given, HWLOC_CPUBIND_PROCESS);
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_CORE, core));) {
        for (int cpu = -1; (cpu = hwloc_bitmap_next(core->cpuset, cpu)) >= 0;)
            if (hwloc_bitmap_isset(given, (unsigned)cpu))
                fprintf(out, "%d,", cpu);
        fputc(';', out);
    }
    hwloc_bitmap_free(given);
}

static char *text_of(void (*list)(FILE *, hwloc_topology_t), hwloc_topology_t topology)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    list(out, topology);
    fclose(out);
    return text;
}

void sense_cpus(FILE *out)
{
    const char *components = getenv("HWLOC_COMPONENTS");
    if (components && strcmp(components, DAEMON_HWLOC_COMPONENTS) == 0)
        unsetenv("HWLOC_COMPONENTS");
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return;
    /* The x86 back end visits every CPU in turn, to learn what sysfs has already said. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(topology) == 0) {
        char *cores = text_of(list_cores, topology);
        char *objects = text_of(list_objects, topology);
        hwloc_obj_t core = hwloc_get_obj_by_type(topology, HWLOC_OBJ_CORE, 0);
        RECORD(out, Cpu, .cores = cores, .objects = objects,
               .threads_per_core = core ? hwloc_bitmap_weight(core->cpuset) : 1);
        free(cores);
        free(objects);
    }
    hwloc_topology_destroy(topology);
}
