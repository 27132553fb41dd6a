#!/usr/bin/env bash
# Fuzzes the targets named, by default all, for FUZZ_SECONDS each. A find is left in target/fuzz/finds.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install.sh
work=$PWD/target/fuzz
[[ -x $work/bin/cargo-fuzz ]] || cargo install --quiet --locked --debug --root "$work" 'cargo-fuzz@^0.13'
mkdir -p "$work"/{finds,corpus/{ptx,inline-asm,pipeline}}

seed() { while read -r file; do cp "$file" "$work/corpus/$1/${file//\//-}"; done; }
git ls-files 'testdata/*.ptx' | seed ptx
git ls-files 'testdata/*.toml' | seed pipeline
git grep -hoP 'asm[ a-z(]*"\K[^"]+' testdata/cases | split -a 3 -l 2 - "$work/corpus/inline-asm/case-"

(($#)) || set -- ptx inline-asm pipeline
for target; do
    # The parsers are safe Rust, so they need no sanitizer, and with it no nightly compiler.
    "$work/bin/cargo-fuzz" run --sanitizer none --fuzz-dir bench/fuzz --features fuzzers --target-dir "$work" \
        "$target" "$work/corpus/$target" -- -max_total_time="${FUZZ_SECONDS:-600}" -max_len=4096 -timeout=10 \
        -malloc_limit_mb=40000 -artifact_prefix="$work/finds/$target-"
done
