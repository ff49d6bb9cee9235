//! The back end for processors.
//!
//! A separation is a sum over genes, and a gene that cell `x` lacks adds the same to `S(x, y)` as
//! to `S(0, y)`. So `S(x, y)` is `S(0, y)` plus a correction for each non-zero of `x`, and the work
//! follows the non-zeros of the sparser cell, not the size of the library. Many `y` sit side by
//! side in a dense *tile*, one to a vector lane, while each `x` is *streamed* over it.

// `fearless_simd` compiles a function for an instruction set by inlining it into the dispatcher.
#![allow(clippy::inline_always)]

mod common;
mod exact;
mod fold;
mod instructions;
mod plan;
mod prepared;
mod select;
mod stream;
mod sweep;

pub use self::instructions::InstructionSet;
pub(crate) use self::select::Selection;
use self::{plan::Plan, prepared::Prepared};
use crate::{Backend, Cells, Error, Metric, Pairwise, Result};

/// The [`Backend`] that runs on the processor, in the caller's rayon pool.
///
/// The default uses the widest vector instructions that the machine has.
///
/// ```
/// use qdiff_core::{Cpu, InstructionSet};
///
/// assert_eq!(Cpu::default().instruction_set(), InstructionSet::available()[0]);
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Cpu {
    instruction_set: InstructionSet,
    level: fearless_simd::Level,
}

impl Default for Cpu {
    fn default() -> Self {
        let (instruction_set, level) = InstructionSet::widest();
        Self { instruction_set, level }
    }
}

impl Cpu {
    /// Uses the given instructions.
    ///
    /// # Errors
    /// If the machine does not have them.
    pub fn new(instruction_set: InstructionSet) -> Result<Self> {
        let missing = || Error::Backend(format!("this processor does not have {instruction_set}"));
        Ok(Self { instruction_set, level: instruction_set.level().ok_or_else(missing)? })
    }

    /// The instructions in use.
    pub fn instruction_set(self) -> InstructionSet {
        self.instruction_set
    }
}

impl Backend for Cpu {
    fn name(&self) -> String {
        format!("CPU ({})", self.instruction_set)
    }

    fn prepare<'a>(&self, cells: &Cells<'a>, metric: Metric) -> Result<Box<dyn Pairwise + 'a>> {
        Ok(Box::new(Prepared::new(Plan::new(cells, metric, self.level)?)))
    }
}
