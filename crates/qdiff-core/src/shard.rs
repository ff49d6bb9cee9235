//! Splitting a job between machines.

use std::{fmt, str::FromStr};

use crate::{Error, Result};

/// One of several shares of a job, written `2/8`. They count from 1.
///
/// ```
/// let shard: qdiff_core::Shard = "2/3".parse()?;
/// assert_eq!(shard.take(0..8).collect::<Vec<_>>(), [1, 4, 7]);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "crate::stored::Share"))]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Shard {
    /// The whole job.
    pub const WHOLE: Self = Self { number: 1, count: 1 };

    /// Share `number` of `count`.
    ///
    /// # Errors
    /// Unless `number` is from 1 to `count`.
    pub fn new(number: u32, count: u32) -> Result<Self> {
        let shard = Self { number, count };
        if (1..=count).contains(&number) { Ok(shard) } else { Err(no_shard(&shard.to_string())) }
    }

    /// The pieces of work that fall to this share. They are dealt in turn, which evens the load.
    pub fn take<I: IntoIterator>(self, pieces: I) -> impl Iterator<Item = I::Item> {
        pieces.into_iter().skip(self.number as usize - 1).step_by(self.count as usize)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
        numbers.map_or_else(|| Err(no_shard(text)), |(number, count)| Self::new(number, count))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

fn no_shard(text: &str) -> Error {
    Error::Shards(format!("{text:?} is no shard; expected I/N, with I from 1 to N"))
}

/// What the work on one [`Shard`] gave.
///
/// It does not say of which data and settings: whoever stores parts must keep those of different
/// jobs apart, as `qdiff-pipeline` does.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Part {
    /// The share.
    pub shard: Shard,
    /// The results, in a layout that is private to the method and its version.
    pub values: Vec<f64>,
}

impl Part {
    /// Checks that there is one part for each share of a job.
    ///
    /// # Errors
    /// If a share is missing or repeated, or the parts are of different splits.
    pub fn check_complete(parts: &[Self]) -> Result<()> {
        let refuse = |problem| Err(Error::Shards(problem));
        let mut shards: Vec<_> = parts.iter().map(|part| part.shard).collect();
        shards.sort_by_key(|shard| shard.number);
        let Some(&first) = shards.first() else { return refuse("there are no shards".into()) };
        if let Some(other) = shards.iter().find(|it| it.count != first.count) {
            return refuse(format!("shards {first} and {other} are of different splits"));
        }
        if let Some([twice, _]) = shards.array_windows().find(|[a, b]| a == b) {
            return refuse(format!("shard {twice} is repeated"));
        }
        let present = (1..).zip(&shards).take_while(|(number, it)| it.number == *number).count();
        let (missing, count) = (present + 1, first.count as usize);
        if present == count {
            return Ok(());
        }
        refuse(format!("shard {missing}/{count} is missing; there are {} of {count}", parts.len()))
    }

    /// Has `read` go through the values with a [`PartReader`].
    ///
    /// # Errors
    /// If `read` fails, or leaves some values.
    pub fn read<'a>(&'a self, read: impl FnOnce(&mut PartReader<'a>) -> Option<()>) -> Result<()> {
        let mut reader = PartReader(&self.values);
        read(&mut reader).filter(|()| reader.0.is_empty()).ok_or_else(|| {
            Error::Shards(format!("shard {} is not of this data and these settings", self.shard))
        })
    }
}

/// The values of a [`Part`] that are yet to be read.
#[derive(Debug)]
pub struct PartReader<'a>(&'a [f64]);

impl<'a> PartReader<'a> {
    /// The next `count` values, if there are so many.
    pub fn take(&mut self, count: usize) -> Option<&'a [f64]> {
        self.0.split_off(..count)
    }

    /// A list that starts with its number of entries.
    pub fn list<const N: usize>(&mut self) -> Option<&'a [[f64; N]]> {
        let len = self.take(1)?[0] as usize;
        Some(self.take(len.checked_mul(N)?)?.as_chunks().0)
    }
}
