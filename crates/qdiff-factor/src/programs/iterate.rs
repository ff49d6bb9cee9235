//! The outer loop of both solvers: momentum, its safeguard, and the stopping rule.

use qdiff_core::Result;

use super::{Nmf, start::Factors};

/// The iterations over which progress is averaged, as momentum makes it uneven.
const WINDOW: usize = 5;

/// A method that improves a factorisation step by step.
pub(super) trait Solver {
    /// The default for [`Nmf::tolerance`].
    const TOLERANCE: f64;

    /// Takes a step from a point `momentum` times the last step ahead, and returns its objective.
    /// Without momentum, only rounding can make that higher than the last.
    fn propose(&mut self, momentum: f32) -> f64;

    /// Moves to the point last proposed.
    fn accept(&mut self);

    /// The point last accepted.
    fn finish(self) -> Factors;
}

/// Where a solver ended, and how it got there.
pub(super) struct Run {
    pub(super) factors: Factors,
    pub(super) objectives: Vec<f64>,
    pub(super) converged: bool,
}

/// Nesterov's momentum, which starts again from 0 whenever a step would raise the objective.
pub(super) fn minimize<S: Solver>(mut solver: S, settings: &Nmf) -> Result<Run> {
    settings.monitor.begin("Fitting programs", 0);
    let (mut objectives, mut streak, mut converged) = (Vec::<f64>::new(), 0.0, false);
    while !converged && objectives.len() < settings.max_iterations {
        let objective = solver.propose(streak / (streak + 3.0));
        if objectives.last().is_none_or(|&last| objective < last) {
            solver.accept();
            objectives.push(objective);
            streak += 1.0;
            let earlier = objectives.iter().nth_back(WINDOW);
            let least_gain = settings.tolerance.unwrap_or(S::TOLERANCE) * WINDOW as f64 * objective;
            converged = earlier.is_some_and(|earlier| earlier - objective <= least_gain);
        } else {
            converged = streak == 0.0;
            streak = 0.0;
        }
        settings.monitor.advance(1)?;
    }
    Ok(Run { factors: solver.finish(), objectives, converged })
}
