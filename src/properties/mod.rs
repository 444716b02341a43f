//! What must hold for any input. The seed is fixed, so a failure comes back on every run; `PROPTEST_RNG_SEED` tries another.

mod containment;
mod scoring;
mod text;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    let usual = Config::default();
    let rng_seed = if usual.rng_seed == RngSeed::Random { RngSeed::Fixed(20_261_225) } else { usual.rng_seed };
    Config { cases, rng_seed, failure_persistence: None, ..usual }
}
