//! What each step writes about itself under `uns/qdiff`.

use std::collections::BTreeMap;

use qdiff_core::{InnerBandwidth, KernelSettings, Method, Search};
use qdiff_io::{Metadata, Value};

use crate::{Error, Result};

/// The version of the layout under `uns/qdiff`. Each step stores it with its settings.
pub const FORMAT_VERSION: i64 = 1;

/// The key of `uns`, and the prefix of other keys, unless the user gives another.
pub(crate) const PREFIX: &str = "qdiff";

/// Named values, on their way to a dictionary in `uns`.
#[derive(Debug, Clone, Default)]
#[must_use]
pub(crate) struct Record(BTreeMap<String, Value>);

impl Record {
    /// The record of a step that ran with these settings.
    pub(crate) fn of_step(settings: Self) -> Self {
        let versions = Self::default().with("format_version", FORMAT_VERSION);
        versions.with("qdiff_version", env!("CARGO_PKG_VERSION")).with("settings", settings)
    }

    pub(crate) fn of_kernel(settings: &KernelSettings) -> Self {
        let record = match settings.inner_bandwidth {
            InnerBandwidth::Quantile(share) => {
                Self::default().with("inner_bandwidth_quantile", share)
            }
            InnerBandwidth::Fixed(value) => Self::default().with("inner_bandwidth", value),
        };
        let search = match (settings.method, settings.search) {
            (Method::Paper, Search::Auto) | (_, Search::Exact) => "exact",
            (_, Search::Landmark) => "landmark",
            (_, Search::Auto) => "auto",
        };
        let count = |count: Option<usize>| count.map(|it| it as i64);
        record
            .with("method", method_name(settings.method))
            .with("q", settings.q)
            .with("neighbors", settings.neighbors as i64)
            .with("search", search)
            .with_some("outer_bandwidth", settings.outer_bandwidth)
            .with_some("max_entries", count(settings.max_entries))
            .with_some("landmarks", count(settings.landmarks))
            .with_seed(settings.seed)
    }

    pub(crate) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.insert(key.into(), value.into());
        self
    }

    pub(crate) fn with_some(self, key: &str, value: Option<impl Into<Value>>) -> Self {
        value.into_iter().fold(self, |record, value| record.with(key, value))
    }

    /// A seed too large for HDF5's signed integers is stored as text.
    pub(crate) fn with_seed(self, seed: u64) -> Self {
        self.with("seed", i64::try_from(seed).map_or_else(|_| seed.to_string().into(), Value::from))
    }

    /// Whether `stored` has all of these entries.
    pub(crate) fn is_part_of(&self, stored: &Value) -> bool {
        self.0.iter().all(|(key, value)| stored.get(key) == Some(value))
    }
}

impl From<Record> for Value {
    fn from(record: Record) -> Self {
        Self::Map(record.0)
    }
}

pub(crate) fn method_name(method: Method) -> &'static str {
    match method {
        Method::Denoised => "denoised",
        Method::Paper => "paper",
    }
}

/// The name of a result: the user's, which is checked before the work starts, or the usual one.
pub(crate) fn key_or(given: Option<&str>, usual: &str) -> Result<String> {
    let Some(key) = given else { return Ok(usual.into()) };
    let is_plain = key.chars().all(|it| it.is_alphanumeric() || "_-.".contains(it));
    if is_plain && key.starts_with(char::is_alphanumeric) {
        Ok(key.into())
    } else {
        Err(Error::Key(key.into()))
    }
}

/// Where a step's record goes. A renamed result has its own, so that several can coexist.
pub(crate) fn path_of(step: &str, renamed: Option<&str>) -> String {
    renamed.map_or_else(|| format!("{PREFIX}/{step}"), |key| format!("{PREFIX}/{step}_{key}"))
}

/// The place of a step's stored result, if that was made with this value of a setting.
pub(crate) fn made_with(
    input: &Metadata,
    step: &str,
    setting: &str,
    value: &str,
) -> Option<String> {
    let path = path_of(step, None);
    (input.uns(&format!("{path}/settings/{setting}")).ok()?? == value.into()).then_some(path)
}
