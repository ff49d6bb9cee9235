//! Adding up edge weights by group: the inner loop of every phase.

/// A sparse accumulator, whose cost depends on the edges added and not on the number of groups.
pub(crate) struct Tally {
    /// Weights are positive, so zero marks a group that has not been met.
    sums: Vec<f64>,
    /// The first `n_met` are the groups met, in order. There is always room for one more.
    met: Vec<u32>,
    n_met: usize,
}

impl Tally {
    pub(crate) fn new(n_groups: usize) -> Self {
        Self { sums: vec![0.0; n_groups], met: vec![0; n_groups + 1], n_met: 0 }
    }

    /// Adds `(group, weight)` pairs.
    #[inline]
    pub(crate) fn add(&mut self, links: impl Iterator<Item = (u32, f64)>) {
        let (sums, met, mut n_met) = (&mut self.sums[..], &mut self.met[..], self.n_met);
        for (group, weight) in links {
            let sum = &mut sums[group as usize];
            // Whether a group is new is unpredictable, so write it always and keep it only if so.
            met[n_met] = group;
            n_met += usize::from(sum.to_bits() == 0);
            *sum += weight;
        }
        self.n_met = n_met;
    }

    /// Removes the weight of one group, which [`drain`](Self::drain) will then report as 0.
    pub(crate) fn take(&mut self, group: u32) -> f64 {
        std::mem::take(&mut self.sums[group as usize])
    }

    /// Hands over each group met and its weight, which leaves the tally empty.
    #[inline]
    pub(crate) fn drain(&mut self, mut visit: impl FnMut(u32, f64)) {
        let sums = &mut self.sums[..];
        for &group in &self.met[..std::mem::take(&mut self.n_met)] {
            visit(group, std::mem::take(&mut sums[group as usize]));
        }
    }
}
