//! The libFuzzer target. `.ci/fuzz` builds and runs it.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| skillpulse::fuzzing::feed(input));
