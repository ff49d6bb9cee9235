//! The one source of randomness, so that a seed gives one answer at any thread count.

use rand::{Rng as _, SeedableRng};

/// The seed used when none is given.
pub const DEFAULT_SEED: u64 = 0;

/// The generator: named, so that its output does not change with the platform.
pub type Generator = rand_pcg::Pcg64Mcg;

/// The generator for task number `task` under `seed`.
///
/// Parallel code gives each cell or replicate its own, so results do not depend on scheduling.
///
/// ```
/// use qdiff_core::random::generator;
///
/// assert_eq!(generator(7, 0), generator(7, 0));
/// assert_ne!(generator(7, 0), generator(7, 1));
/// ```
pub fn generator(seed: u64, task: u64) -> Generator {
    // Scrambling the seed first keeps (seed, task + 1) apart from (seed + 1, task).
    let base = Generator::seed_from_u64(seed).next_u64();
    Generator::seed_from_u64(base.wrapping_add(task))
}

/// `count` different numbers below `len`, ascending, or all of them if there are no more.
///
/// ```
/// use qdiff_core::random::{generator, sample};
///
/// assert_eq!(sample(100, 5, &mut generator(0, 0)).len(), 5);
/// assert_eq!(sample(3, 5, &mut generator(0, 0)), [0, 1, 2]);
/// ```
pub fn sample(len: usize, count: usize, random: &mut Generator) -> Vec<u32> {
    let chosen = rand::seq::index::sample(random, len, count.min(len));
    let mut chosen: Vec<u32> = chosen.into_iter().map(|index| index as u32).collect();
    chosen.sort_unstable();
    chosen
}
