//! Groups of options that several commands share.

mod device;
mod files;
mod kernel;

pub(crate) use self::{
    device::Device,
    files::{Files, ScaleName},
    kernel::{GraphOptions, KernelOptions},
};
