use anyhow::Result;
use clap::ValueEnum;
use qdiff::Kernel;

/// Where distances are computed.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Device {
    /// The processor
    Cpu,
    /// NVIDIA GPUs, in a build with the feature `cuda`
    Cuda,
}

impl Device {
    /// The kernel on this device.
    pub(crate) fn attach(self, kernel: Kernel) -> Result<Kernel> {
        match self {
            Self::Cpu => Ok(kernel),
            #[cfg(feature = "cuda")]
            Self::Cuda => Ok(kernel.backend(qdiff::cuda::Cuda::new()?)),
            #[cfg(not(feature = "cuda"))]
            Self::Cuda => anyhow::bail!(
                "this build has no CUDA back end; build qdiff with `--features cuda`, or use --device cpu"
            ),
        }
    }
}
