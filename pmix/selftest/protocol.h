/* What gpirun and its self-tests say to each other.
 *
 *   gpirun-probe self-test find-nccl MILLISECONDS             one process a host
 *   gpirun-probe self-test links (INTERFACE ADDRESS)...       one a host; a pair for each host
 *   gpirun-probe self-test all-reduce within|across SECONDS   one a GPU
 *
 * Each answers on stdout with notes, a line each: "NOTE_MARK HOST KIND TEXT". HOST is the number in
 * HOST_VARIABLE, or else the world rank.
 *
 *   nccl FACT                     a line of the survey record
 *   link PEER OUTCOME             a LINK_* for each peer called
 *   speed PEER MICROSECONDS BYTES_PER_SECOND
 *   via TRANSPORT                 for each that NCCL logged
 *   verified BYTES BYTES_PER_SECOND       the largest size summed, and its bus bandwidth
 *   warning TEXT                  from NCCL's log, before one of the next three
 *   wrong TEXT, failed TEXT, hung CALL
 *   done */
#pragma once

#define SELFTEST_WORD "self-test"
#define NOTE_MARK "gpirun-note:"
#define HOST_VARIABLE "GPIRUN_SELFTEST_HOST"
#define NCCL_VARIABLE "GPIRUN_SELFTEST_NCCL"

enum {
    LINK_OK,
    LINK_DROPPED,  /* no answer, though the ssh port of that address answers */
    LINK_REJECTED, /* turned away, though the ssh port answers */
    LINK_DEAD,     /* the ssh port does not answer either */
    LINK_STRANGER, /* something else has that address */
    LINK_STALLED,  /* small messages pass, and large ones do not */
    LINK_OUTCOMES,
};
