//! The library's methods on simulated data, small and large.

mod cells;
mod survival;
mod tissue;

use criterion::{BenchmarkGroup, Criterion, measurement::WallTime};

struct Group<'a>(BenchmarkGroup<'a, WallTime>);

impl<'a> Group<'a> {
    fn new(criterion: &'a mut Criterion, name: String) -> Self {
        let mut group = criterion.benchmark_group(name);
        group.sample_size(10);
        Self(group)
    }

    /// A call that fails is a panic, and not a short time.
    fn time<T, E: std::fmt::Debug>(&mut self, name: &str, mut call: impl FnMut() -> Result<T, E>) {
        self.0.bench_function(name, |it| it.iter(|| call().unwrap()));
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for size in [500, 8000] {
        cells::methods(&mut Group::new(&mut criterion, format!("{size} cells")), size);
        tissue::methods(&mut Group::new(&mut criterion, format!("tissue of {size}")), size);
    }
    for size in [500, 50_000] {
        survival::methods(&mut Group::new(&mut criterion, format!("{size} patients")), size);
    }
    criterion.final_summary();
}
