use std::f64::consts::PI;

use qdiff_core::{
    Result,
    random::{Generator, sample},
};
use rand::RngExt as _;

use crate::require;

/// The most regions of a layout.
const MOST_REGIONS: usize = 1000;

/// The regions into which a simulated tissue is divided.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Layout {
    /// Wavy layers of equal width, as in a cortex. Each raises genes of its own.
    Domains {
        /// The number of layers, from 1 to 1,000.
        count: usize,
    },
    /// Small discs that do not touch. Together they are region 1, which raises the genes.
    HotSpots {
        /// The number of discs, from 1 to 1,000.
        count: usize,
        /// The share of the tissue that they cover together, up to 0.25.
        share: f64,
    },
    /// One disc in the middle. It is region 1, which raises the genes.
    Disc {
        /// The share of the tissue that it covers, up to 0.75.
        share: f64,
    },
}

impl Layout {
    /// Returns the number of regions.
    pub(super) fn validate(self) -> Result<usize> {
        let check_count = |count: usize, name| {
            require((1..=MOST_REGIONS).contains(&count), name, count as f64, "1 to 1000")
        };
        let check_share = |share: f64, most: f64, expected| {
            require(share > 0.0 && share <= most, "the share covered", share, expected).map(|()| 2)
        };
        match self {
            Self::Domains { count } => check_count(count, "the number of domains").map(|()| count),
            Self::HotSpots { count, share } => {
                check_count(count, "the number of hot spots")?;
                check_share(share, 0.25, "above 0, up to 0.25")
            }
            Self::Disc { share } => check_share(share, 0.75, "above 0, up to 0.75"),
        }
    }

    /// Centres and radii, in the unit square.
    pub(super) fn draw_discs(self, random: &mut Generator) -> Vec<([f64; 2], f64)> {
        match self {
            Self::Domains { .. } => Vec::new(),
            Self::Disc { share } => vec![([0.5; 2], (share / PI).sqrt())],
            Self::HotSpots { count, share } => {
                // Each lies somewhere in a square of its own, so that none overlap.
                let (side, radius) =
                    ((count - 1).isqrt() + 1, (share / (PI * count as f64)).sqrt());
                let width = 1.0 / side as f64;
                let squares = sample(side * side, count, random);
                let place = |square: u32| {
                    let corner = [square as usize % side, square as usize / side];
                    corner.map(|it| it as f64 * width + random.random_range(radius..width - radius))
                };
                squares.into_iter().map(place).map(|centre| (centre, radius)).collect()
            }
        }
    }

    pub(super) fn region(self, [x, y]: [f64; 2], discs: &[([f64; 2], f64)]) -> u32 {
        let Self::Domains { count } = self else {
            let covers = |(centre, radius): &([f64; 2], f64)| {
                (x - centre[0]).powi(2) + (y - centre[1]).powi(2) < radius * radius
            };
            return u32::from(discs.iter().any(covers));
        };
        let layer = y * count as f64 + 0.25 * (2.0 * PI * x).sin();
        (layer as u32).min(count as u32 - 1)
    }
}
