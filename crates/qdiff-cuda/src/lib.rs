//! The q-diffusion kernel on NVIDIA GPUs: [`Cuda`], a [`Backend`] for
//! [`Kernel::backend`](qdiff_core::Kernel::backend).
//!
//! **This back end has not yet run on a real GPU.** Its kernels and its calls to the driver are
//! tested on the processor, against an imitation of the driver.
//!
//! It takes the feature `driver`, which the feature `cuda` of `qdiff` turns on. Building with that
//! needs the driver's library or its stub, but no nvcc, and the program then starts only where a
//! driver is installed. Without the feature, [`Cuda::new`] is an error.

#[cfg_attr(not(feature = "driver"), path = "driver/absent.rs")]
mod driver;
mod launch;
mod plan;
mod prepared;
mod store;
mod worker;

use std::{fmt, sync::Arc};

use qdiff_core::{Backend, Cells, Error, Metric, Pairwise, Result};

use crate::{driver::Card, plan::Plan, prepared::Prepared};

/// The [`Backend`] that runs on NVIDIA GPUs of compute capability 7.5 or more.
///
/// Dense blocks and nearest cells are computed in single precision, in time proportional to the
/// pairs times the non-zeros of one cell, and listed pairs in double precision. Only each cell's
/// nearest come back from a search. The cards share the work, and results do not depend on their
/// number or their memory. They may differ, within the stated rounding, between models of card.
///
/// Cells take 12 bytes a non-zero on each card. If that is more than half its memory, they are
/// sent a block at a time. Nothing falls back on the processor. Clones share their cards.
///
/// ```
/// use ndarray::array;
/// use qdiff_core::{Expression, Kernel, Matrix};
/// use qdiff_cuda::Cuda;
///
/// let line = Expression::from_log(Matrix::from_dense(array![[1.0], [2.0], [4.0]].view())?);
/// match Cuda::new() {
///     Ok(cuda) => {
///         let nearest = Kernel::paper().neighbors(1).backend(cuda).nearest(&line)?;
///         assert_eq!(nearest.cells(), array![[1], [0], [1]]);
///     }
///     Err(error) => assert!(error.to_string().contains("CUDA")),
/// }
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Cuda {
    /// At least one.
    cards: Vec<Arc<Card>>,
    memory_limit: usize,
}

impl Cuda {
    /// Opens every card that is recent enough, of those that `CUDA_VISIBLE_DEVICES` shows.
    ///
    /// # Errors
    /// If there is no such card, one cannot be opened, the driver is older than CUDA 12.0, or the
    /// build lacks the feature `driver`.
    pub fn new() -> Result<Self> {
        Self::with_cards(&Card::usable()?)
    }

    /// Opens the cards with these numbers, which count from 0.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if a card is missing, too old or named twice.
    pub fn with_cards(numbers: &[u32]) -> Result<Self> {
        let repeats = (0..numbers.len()).any(|at| numbers[..at].contains(&numbers[at]));
        if numbers.is_empty() || repeats {
            return Err(Error::Unsupported("name at least one CUDA device, and none twice"));
        }
        let cards = numbers.iter().map(|&number| Card::open(number).map(Arc::new));
        Ok(Self { cards: cards.collect::<Result<_>>()?, memory_limit: usize::MAX })
    }

    /// Caps the bytes that a job takes on each card. The default is nearly all that is free.
    pub fn memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// The numbers of the cards in use.
    pub fn cards(&self) -> Vec<u32> {
        self.cards.iter().map(|card| card.number()).collect()
    }
}

impl Backend for Cuda {
    fn name(&self) -> String {
        let names: Vec<_> = self.cards.iter().map(|card| card.name()).collect();
        format!("CUDA ({})", names.join(", "))
    }

    fn prepare<'a>(&self, cells: &Cells<'a>, metric: Metric) -> Result<Box<dyn Pairwise + 'a>> {
        let (mut memory, mut shared_bytes) = (self.memory_limit, usize::MAX);
        for card in &self.cards {
            memory = memory.min(plan::usable(card.free_bytes()?));
            shared_bytes = shared_bytes.min(card.shared_bytes());
        }
        let plan =
            Plan::new(cells, metric, plan::Room { name: self.name(), memory, shared_bytes })?;
        Ok(Box::new(Prepared::new(plan, &self.cards)?))
    }
}

impl fmt::Debug for Cuda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}
