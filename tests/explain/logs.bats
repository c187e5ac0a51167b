#!/usr/bin/env bats
# gpirun --explain as a user runs it. $GPIRUN is the program.
bats_require_minimum_version 1.5.0
load healthy

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export XDG_CONFIG_HOME=$PWD
}

explain() {
    run --separate-stderr "$GPIRUN" --explain "$@"
    printf '%s\n' "$output" "${stderr-}"
}

# finds JQ_FILTER EXPECTED: in the diagnostics for ./log.
finds() {
    local found
    found=$("$GPIRUN" --explain --json log | jq -cr ".diagnostics | $1" | paste -sd' ')
    echo "$1: $found"
    [[ $found == "$2" ]]
}

shows() {
    local text
    for text; do [[ $output == *"$text"* ]] || return; done
}

@test "invalid device ordinal: more ranks than GPUs on that host" {
    cat >log <<'END'
# nThread 1 nGpus 1 minBytes 8 maxBytes 134217728 step: 2(factor)
gpu02: Test CUDA failure common.cu:892 'invalid device ordinal'
 .. gpu02 pid 4411: Test failure common.cu:842
gpu02: Test CUDA failure common.cu:892 'invalid device ordinal'
mpirun detected that one or more processes exited with non-zero status, thus causing
END
    explain <log
    [[ $status == 0 && ${lines[0]} == 'gpirun: error[too-few-gpus]: most likely, a host has more ranks than GPUs' ]]
    shows 'seen: gpu02, 2 times from stdin:2' "| Test CUDA failure common.cu:892 'invalid device ordinal'" \
        'why:  Each rank needs' 'if:   nvidia-smi -L' ': device-hidden' 'help: start no more ranks'
}

@test "invalid usage in two interleaved tracebacks: most likely two ranks on one GPU" {
    cat >log <<'END'
Traceback (most recent call last):
Traceback (most recent call last):
  File "train.py", line 31, in <module>
  File "train.py", line 31, in <module>
    dist.barrier()    dist.barrier()
RuntimeErrorRuntimeError: : NCCL error in: ../c10d/ProcessGroupNCCL.cpp:1191, invalid usage, NCCL version 2.10.3
RuntimeError: NCCL error in: ../c10d/ProcessGroupNCCL.cpp:1191, invalid usage, NCCL version 2.10.3
ncclInvalidUsage: This usually reflects invalid usage of NCCL library (such as too many async ops).
torch.distributed.elastic.multiprocessing.errors.ChildFailedError:
END
    finds '.[].code' 'duplicate-gpu job-aborted'
    finds '.[0] | .headline, .lines[0].line' 'most likely, two ranks use one GPU 6'
}

@test "the stub is the cause after pages of health, and the bridges are noted" {
    for rank in {0..7}; do
        healthy_start "$rank" n1 '[0]eno1:10.0.0.1<0> [1]br-5d1f:172.18.0.1<0> [2]veth9a:fe80::1%veth9a<0>'
    done >log
    for rank in 3 0 1 2 7; do
        echo "[1,$rank]<stdout>:n1:40$rank:41 [$rank] init.cc:1$rank NCCL WARN Cuda failure 'CUDA driver is a stub library'"
        echo "[1,$rank]<stderr>:RuntimeError: NCCL error in: ProcessGroupNCCL.cpp:1191, unhandled cuda error"
    done >>log
    finds '.[] | .severity + ":" + .code' 'error:driver-stub note:nccl-cuda-error note:sockets-only note:virtual-interface'
    finds '.[0].lines[] | [.hosts, .ranks, .count, .line]' '[["n1"],[0,1,2,3,7],5,217]'
    explain log
    shows 'n1, ranks 0-3,7, 5 times' 'br-5d1f' 'veth9a'
}

@test "a rank outside its group is the program's mistake, in either wording" {
    for error in 'RuntimeError: The global rank 3 is not part of the group' \
        $'\e[1;35mValueError\e[0m: \e[35mGlobal rank 3 is not part of group'; do
        printf '[rank3]: %s\n' 'Traceback (most recent call last):' "$error <ProcessGroup>" >log
        finds '.[] | .code, .lines[0].ranks' 'rank-not-in-group [3]'
        finds '.[0].headline | endswith("not the launch'\''s")' true
    done
}

@test "every NCCL result, with and without its suffix, by number and by name" {
    local info=' (run with NCCL_DEBUG=INFO for details)' warn=' (run with NCCL_DEBUG=WARN for details)'
    while IFS='|' read -r number name text suffix code; do
        for said in "$text" "$text$suffix"; do
            echo "n1: Test NCCL failure common.cu:1005 '$said / '" >log
            finds '.[].code' "$code"
            echo "DistBackendError: NCCL error in: NCCLUtils.cpp:77, $said, NCCL version 2.18.1" >log
            finds '.[].code' "$code"
        done
        for word in "$number" "$name"; do
            explain "$word"
            [[ ${lines[0]} == "NCCL result $number ($name): $text" ]]
        done
    done <<END
0|ncclSuccess|no error||
1|ncclUnhandledCudaError|unhandled cuda error|$info|nccl-cuda-error
2|ncclSystemError|unhandled system error|$info|nccl-system-error
3|ncclInternalError|internal error| - please report this issue to the NCCL developers|nccl-internal-error
4|ncclInvalidArgument|invalid argument|$warn|nccl-invalid-argument
5|ncclInvalidUsage|invalid usage|$warn|duplicate-gpu
6|ncclRemoteError|remote process exited or there was a network error||peer-lost
7|ncclInProgress|NCCL operation in progress||nccl-in-progress
8|ncclTimeout|timeout||collective-timeout
END
}

@test "echoes rank below their cause, even from an earlier file" {
    for rank in {0..6}; do
        echo "$rank: n1:7:8 [0] NCCL WARN socketProgress: Connection closed by remote peer n2<4$rank>"
        echo "$rank: RuntimeError: NCCL Error 2: unhandled system error"
    done >others
    printf '7: %s\n' 'Traceback (most recent call last):' "KeyError: 'lr'" >log
    explain others - --json <log
    [[ $(jq -c '[.diagnostics[] | [.code, .lines[0].source]]' <<<"$output") == \
        '[["program-error","stdin"],["nccl-system-error","others"],["peer-lost","others"]]' ]]
}

@test "a string with several causes lists them, and other lines choose among them" {
    echo 'n1:7:8 [0] NCCL WARN Net : Connect to 172.18.0.1<4410> failed : No route to host' >log
    finds '.[0] | .code, .causes[].code' 'connect-failed interface-unreachable virtual-interface port-blocked peer-lost'
    healthy_start 8 n2 '[0]br-5d1f:172.18.0.1<0>' >>log
    finds '.[0] | .code, (.lines | length)' 'virtual-interface 2'
}

@test "two faults are both told, and different libraries are not merged" {
    printf '%s\n' 'n1: ./a: error while loading shared libraries: libnccl.so.2: cannot open' \
        'n2: ./a: error while loading shared libraries: libcudnn.so.9: cannot open' \
        'n3: Failed to initialize NVML: Driver/library version mismatch' >log
    finds '.[] | .severity, .code, .lines[].hosts[]' 'error library-missing n1 n2 warning driver-mismatch n3'
}

@test "a healthy log, an empty one and an unknown one get no diagnosis, but advice" {
    { healthy_start 0 n1 '[0]veth9a:fe80::1<0>' && healthy_steps 500; } >healthy
    : >empty
    echo 'the flux is out of phase' >unknown
    for file in healthy empty unknown; do
        explain $file
        [[ $status == 0 && ${#lines[@]} == 1 ]]
        shows 'no known failure' NCCL_DEBUG=INFO
    done
    explain --json healthy
    jq -e '.diagnostics == [] and (.advice | contains("NCCL_DEBUG=INFO"))' <<<"$output"
}

@test "an explanation in the log adds no causes of its own" {
    echo 'n1: RuntimeError: NCCL Error 5: invalid usage' >log
    "$GPIRUN" --explain log >explanation
    cat explanation >>log
    finds '.[0].code' duplicate-gpu
    finds 'length' 2
}

@test "control characters and invalid UTF-8 never reach the terminal" {
    printf 'Duplicate GPU detected \e]0;title\a \0 \xff\xc2\x9b \b é\r\n' >$'a\eb'
    explain $'a\eb'
    shows '\x1b]0;title\x07' '\xff\xc2\x9b \x08 é' 'a\x1bb:1'
    [[ ${output//$'\n'/} != *[[:cntrl:]]* ]]
    cp $'a\eb' log
    finds '.[].code' duplicate-gpu
}

@test "a message is found in a line of 100 MB, and a flood is cut short" {
    explain < <(head -c 100M /dev/zero && echo -n ' Duplicate GPU detected ' && head -c 1M /dev/zero)
    shows 'error[duplicate-gpu]' 'stdin:1'
    explain < <(seq -f '%g: Connection closed by remote peer' 50000 && echo 'Duplicate GPU detected')
    shows 'error[duplicate-gpu]' 'stdin:50001' 'ranks 1-10000' 'too often to count'
}

@test "codes and CUDA errors have a long form" {
    explain shm-small
    shows 'shm-small: /dev/shm' 'Docker gives' 'help: '
    for word in 803 CUDA_ERROR_SYSTEM_DRIVER_MISMATCH cudaErrorSystemDriverMismatch; do
        explain $word
        shows 'CUDA error 803' 'driver-mismatch: '
    done
    explain --json 2
    [[ $(jq -c '[.explanations[].code]' <<<"$output") == '["nccl-system-error","gpu-out-of-memory"]' ]]
}

@test "what cannot be explained is refused" {
    for case in "shm-smal|did you mean 'shm-small'" '12345|has the number' 'no.log|cannot read no.log' \
        '/|Is a directory' '--bogus|--bogus'; do
        explain "${case%%|*}" </dev/null
        [[ $status == 125 && -z $output && $stderr == *"${case#*|}"* ]]
    done
}
