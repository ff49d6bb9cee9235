//! Groups of options that several commands share.

mod files;
mod kernel;

pub(crate) use self::{
    files::{Files, ScaleName},
    kernel::{GraphOptions, KernelOptions},
};
