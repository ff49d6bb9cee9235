//! Survival analysis of right-censored times, with the numbers of R's `survival`.
//!
//! | Question | Start at | In R |
//! |---|---|---|
//! | How does the hazard depend on covariates? | [`Cox`] | `coxph`, `cox.zph`, `basehaz` |
//! | What share is still free of the event at each time? | [`KaplanMeier`] | `survfit` |
//! | Do groups differ? | [`log_rank`] | `survdiff` |
//! | Which of many markers change the effect of a treatment? | [`EffectTest`] | |
//!
//! Each takes a [`Cohort`]. What the data cannot estimate is [withheld](Withheld) with its reason,
//! so no result holds a NaN. There is no delayed entry, no covariate that changes over time, and no
//! competing risk.
//!
//! ```
//! use qdiff_survival::{Cohort, Cox, KaplanMeier, Term};
//!
//! let months = [5.0, 8.0, 12.0, 14.0, 20.0, 23.0, 27.0, 30.0];
//! let died = [true, true, true, false, true, true, false, true];
//! let arm = ["control", "control", "drug", "control", "control", "drug", "drug", "drug"];
//! let cohort = Cohort::new(&months, &died)?;
//!
//! let fit = Cox::default().fit(&cohort, &[Term::labels("arm", &arm, "control")?])?;
//! assert_eq!(fit.coefficients[0].name, "arm=drug");
//! assert!(fit.coefficients[0].estimate?.hazard_ratio() < 0.2);
//! assert_eq!(KaplanMeier::default().fit(&cohort)?.median.time, Some(20.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cholesky;
mod cohort;
mod cox;
mod effects;
mod error;
mod inference;
mod kaplan_meier;
mod log_rank;
mod term;

pub use cohort::Cohort;
pub use cox::{Coefficient, Cox, CoxFit, Prediction, Proportionality, Ties};
pub use effects::{
    Biomarker, Contrast, Difference, Direction, EffectTest, Effects, MemberGene, Side, Split,
    Stability, Trial,
};
pub use error::{Error, Result};
pub use inference::{ChiSquare, Estimate, Withheld};
pub use kaplan_meier::{Band, Curve, KaplanMeier, Median, Step};
pub use log_rank::{LogRank, log_rank};
pub use term::Term;
