use anyhow::{Result, bail};
use clap::ValueEnum;
use qdiff::Kernel;

/// Where distances are computed.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Device {
    Cpu,
    #[value(hide = true)]
    Cuda,
}

impl Device {
    /// The kernel on this device.
    pub(crate) fn attach(self, kernel: Kernel) -> Result<Kernel> {
        match self {
            Self::Cpu => Ok(kernel),
            Self::Cuda => bail!("this build has no CUDA back end; use --device cpu"),
        }
    }
}
