/* Binding ranks to CPUs, as far as it decides where ranks go and whether mpirun fails. */
#pragma once

#include "launcher/mpirun/mapper.h"

/* In place of an object's index at the mapping's level. */
enum { WHOLE_HOST = -1 };

/* PRRTE binds each rank as it places it, and no later rank gets those CPUs. */
int binding_free_cpus(const Mapping *mapping, Seat *seat, int object);
bool binding_take_cpus(const Mapping *mapping, Seat *seat, int object);

/* ORTE binds once all ranks are placed, and fails if a binding that was asked for overloads. */
bool binding_holds_ranks(const Mapping *mapping, const Seat *seat);

/* The ranks that a host has CPUs for, when mapped by slot. */
int binding_limit(const Mapping *mapping, const Topology *topology, Flavor flavor);
