//! Groups of options that several commands share.

mod device;
mod files;
mod inputs;
mod kernel;
mod reading;
mod sharding;

pub(crate) use self::{
    device::Device,
    files::Files,
    inputs::Inputs,
    kernel::{GraphOptions, KernelOptions},
    reading::{Reading, ScaleName},
    sharding::Sharding,
};
