#!/usr/bin/env bats
# The pieces of contrib/, the manual pages and the completions, from an installation.
bats_require_minimum_version 1.5.0
# shellcheck source=tests/cluster/hosts.bash
source "$SOURCE_DIR/tests/cluster/hosts.bash"
PREFIX=$HOME/prefix
SHORTAGE='num_gpus (1) < world_size (2)'

setup_file() {
    # As `cmake --install` does it, but leaving the build tree's manifest alone.
    sed 's|^file(WRITE .*|file(WRITE /dev/null|' "$BUILD_DIR/cmake_install.cmake" >~/install.cmake
    cmake -DCMAKE_INSTALL_PREFIX="$PREFIX" -P ~/install.cmake >/dev/null
}

setup() {
    gpus head=1
    cd "$BATS_TEST_TMPDIR" || return
}

@test "a CMake test fails or skips for lack of GPUs, and passes with them" {
    cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.18)
project(user NONE)
find_package(Gpirun REQUIRED)
enable_testing()
gpirun_add_test(NAME must WORLD_SIZE 2 COMMAND all_reduce_perf -g 1)
gpirun_add_test(NAME may WORLD_SIZE 2 SKIP_IF_TOO_FEW_GPUS COMMAND all_reduce_perf)
EOF
    cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$PREFIX"
    run ! ctest --test-dir build --output-on-failure
    [[ $output == *"$SHORTAGE"* && $output == *"must (Failed)"* && $output == *"may (Skipped)"* ]]
    gpus head=2
    run -0 ctest --test-dir build
    [[ $output != *Skipped* ]]
}

@test "a pytest test fails or skips for lack of GPUs, and runs on each rank with them" {
    cat >test_ranks.py <<'EOF'
import os, pathlib, pytest

@pytest.fixture
def rank():
    return os.environ["RANK"]

@pytest.mark.world_size(2)
def test_good(rank):
    pathlib.Path("ran" + rank).touch()

@pytest.mark.world_size(2)
def test_bad(rank):
    assert rank == "0"

@pytest.mark.world_size(1)
def test_unwanted():
    pytest.skip("not today")

def test_plain():
    assert "RANK" not in os.environ
EOF
    pytest=(env PYTHONPATH="$PREFIX/share/gpirun" python3 -m pytest -p pytest_gpirun -rs)
    run ! "${pytest[@]}" -k good
    [[ $output == *"$SHORTAGE"* && ! -e ran0 ]]
    run -0 "${pytest[@]}" -k good --skip-if-too-few-gpus
    [[ $output == *"$SHORTAGE"* && $output == *"1 skipped"* ]]
    gpus head=2
    run ! "${pytest[@]}"
    [[ ${lines[-1]} == *"1 failed, 2 passed, 1 skipped"* && -e ran0 && -e ran1 ]]
}

@test "the modulefile puts gpirun in front of mpirun" {
    eval "$(modulecmd bash load "$PREFIX/share/gpirun/modulefiles/gpirun")"
    run -125 mpirun -np 2 all_reduce_perf
    [[ $output == *"$SHORTAGE"* ]]
    run -0 mpiexec --version
    [[ $output == *"Open"* ]]
}

@test "the manual pages render cleanly, with every flag, key and code" {
    for page in man1/gpirun.1 man5/gpirun.ini.5; do
        groff -man -ww -Tascii -P-cbou -rLL=200n "$PREFIX/share/man/$page" >"${page#*/}.txt" 2>warnings
        [[ ! -s warnings ]]
    done
    for flag in $(gpirun --help | grep -Eo '^  --[a-z-]+' | grep -v help); do grep -q -- "$flag" gpirun.1.txt; done
    grep -q too-few-gpus gpirun.1.txt
    grep -q 'mpirun-args = OPTIONS' gpirun.ini.5.txt
}

@test "docs/diagnostics.md has the catalogue's own table" {
    diff <("$BUILD_DIR/contrib/gpirun-generate" MARKDOWN_CODES) <(sed -n '/^|Code|/,$p' "$SOURCE_DIR/docs/diagnostics.md")
}

@test "bash, zsh and fish complete flags and their values" {
    # shellcheck source=/dev/null
    source "$PREFIX/share/bash-completion/completions/gpirun"
    _gpirun gpirun --gpu-b gpirun
    [[ ${COMPREPLY[*]} == --gpu-bind ]]
    _gpirun gpirun s --fit
    [[ ${COMPREPLY[*]} == "shrink strict" ]]
    run -0 fish -c "source $PREFIX/share/fish/vendor_completions.d/gpirun.fish; complete -C 'gpirun --allow too-few-g'"
    [[ $output == too-few-gpus* ]]
    cat >tab.zsh <<EOF
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell 'fpath+=($PREFIX/share/zsh/vendor-completions); autoload compinit; compinit -u -D'
zpty -w -n shell \$'gpirun --gpu-bi\tr\t'
zpty -r shell seen '*rank*'
EOF
    timeout 20 zsh tab.zsh
}
