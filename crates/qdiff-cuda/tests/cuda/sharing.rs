//! How the work is cut and shared shows in no result.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use qdiff_core::{Backend, Cells, Error, Metric, Monitor, Pairwise, Progress};
use qdiff_cuda::Cuda;
use rayon::prelude::*;

use crate::support::{all_cards, first_card, simulate};

/// The cards of the same model as the first.
fn like_cards() -> Cuda {
    let name = |number| Cuda::with_cards(&[number]).unwrap().name();
    let mut numbers = all_cards().cards();
    numbers.retain(|&number| name(number) == first_card().name());
    Cuda::with_cards(&numbers).unwrap()
}

fn metric() -> Metric {
    Metric::new(1.2, 0.3).unwrap()
}

#[test]
fn results_are_the_same_with_any_memory_and_number_of_cards() {
    let cells = simulate(270, 900, 150.0);
    let all: Vec<u32> = (0..270).collect();
    let pairs: Vec<_> = (0..2000).map(|at| (at / 8, at * 31 % 270)).collect();
    let answers = |cuda: Cuda| {
        let (prepared, silent) =
            (cuda.prepare(&Cells::from(&cells), metric()).unwrap(), &Monitor::default());
        let block = prepared.block(&all[100..], &all, silent).unwrap();
        (block, prepared.nearest(9, None, silent).unwrap(), prepared.pairs(&pairs, silent).unwrap())
    };
    let whole = answers(first_card());
    // The first holds all cells, and the second does not.
    for memory in [1_500_000, 500_000] {
        assert_eq!(answers(first_card().memory_limit(memory)), whole);
        assert_eq!(answers(like_cards().memory_limit(memory)), whole);
    }
}

#[test]
fn queries_may_come_from_many_threads() {
    let (cells, all) = (simulate(64, 200, 40.0), (0..64).collect::<Vec<u32>>());
    let prepared = all_cards().prepare(&Cells::from(&cells), metric()).unwrap();
    let row = |&cell: &u32| prepared.block(&[cell], &all, &Monitor::default()).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap();
    let rows: Vec<_> = pool.install(|| all.par_iter().map(row).collect());
    let whole = prepared.block(&all, &all, &Monitor::default()).unwrap();
    assert!(rows.iter().flatten().eq(&whole));
}

/// Counts steps, and cancels once there are so many.
struct Steps(Arc<AtomicU64>, u64);

impl Progress for Steps {
    fn advance(&self, steps: u64) {
        self.0.fetch_add(steps, Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed) >= self.1
    }
}

#[test]
fn progress_is_counted_and_can_cancel() {
    type Query = fn(&dyn Pairwise, &Monitor) -> Option<Error>;
    let cells = simulate(100, 50, 10.0);
    let cuda = first_card().memory_limit(100_000);
    let prepared = cuda.prepare(&Cells::from(&cells), metric()).unwrap();
    let queries: [(Query, u64); 3] = [
        (|cells, monitor| cells.block(&[5; 50], &[6; 70], monitor).err(), 3500),
        (|cells, monitor| cells.nearest(3, None, monitor).err(), 4950),
        (|cells, monitor| cells.pairs(&[(1, 2); 999], monitor).err(), 999),
    ];
    for (query, total) in queries {
        let steps = Arc::new(AtomicU64::new(0));
        let cancelled = query(&*prepared, &Monitor::new(Steps(Arc::clone(&steps), 1)));
        assert!(matches!(cancelled, Some(Error::Cancelled(_))) && steps.swap(0, Relaxed) < total);
        assert_eq!(query(&*prepared, &Monitor::new(Steps(Arc::clone(&steps), u64::MAX))), None);
        assert_eq!(steps.load(Relaxed), total);
    }
}
