//! Figures of survival: curves over time, and hazard ratios.

mod axis;
mod bands;
mod curves;
mod forest;
#[cfg(test)]
mod tests;

pub use self::{
    curves::{SurvivalCurve, SurvivalPanel, SurvivalPlot, SurvivalStep},
    forest::{ForestPlot, ForestRow},
};
