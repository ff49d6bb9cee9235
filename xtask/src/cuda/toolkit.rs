//! nvcc, ptxas, the driver's header and its stub.

use std::{env, path::PathBuf, process::Command};

use crate::shell::{Result, cargo, command, run, target};

/// nvcc is pinned, since the PTX must come out the same to the byte.
const PACKAGES: &str = "cuda-version=12.0 cuda-nvcc-tools=12.0.76 cuda-nvcc-dev_linux-64=12.0.76 \
    cuda-cudart-dev_linux-64 cuda-driver-dev_linux-64";

pub(super) struct Toolkit {
    prefix: PathBuf,
}

impl Toolkit {
    /// `QDIFF_CUDA`, or else an installation under `target` from conda-forge.
    pub(super) fn find() -> Result<Self> {
        if let Some(prefix) = env::var_os("QDIFF_CUDA") {
            let toolkit = Self { prefix: std::path::absolute(prefix)? };
            let missing = toolkit.missing().map(|it| format!("QDIFF_CUDA lacks {}", it.display()));
            return missing.map_or(Ok(toolkit), |problem| Err(problem.into()));
        }
        let toolkit = Self { prefix: target().join("cuda") };
        if toolkit.missing().is_some() {
            let create = "create --yes --quiet --override-channels --channel conda-forge";
            let mut micromamba = command("micromamba", &format!("{create} {PACKAGES} --prefix"));
            run(micromamba.arg(&toolkit.prefix)).map_err(|error| {
                format!(
                    "cannot install the CUDA tools ({error}); put micromamba on PATH, or set \
                     QDIFF_CUDA to an installation of CUDA 12.0"
                )
            })?;
        }
        Ok(toolkit)
    }

    fn missing(&self) -> Option<PathBuf> {
        let header = self.include().join("cuda.h");
        let needed = [self.program("nvcc"), self.program("ptxas"), header, self.stub()];
        needed.into_iter().find(|it| !it.exists())
    }

    pub(super) fn program(&self, name: &str) -> PathBuf {
        self.prefix.join("bin").join(name)
    }

    pub(super) fn include(&self) -> PathBuf {
        self.prefix.join("targets/x86_64-linux/include")
    }

    pub(super) fn stub(&self) -> PathBuf {
        self.prefix.join("targets/x86_64-linux/lib/stubs/libcuda.so")
    }

    /// Cargo, told where to find the stub.
    pub(super) fn cargo(&self, arguments: &str) -> Command {
        let mut cargo = cargo(arguments);
        cargo.env("CUDA_LIBRARY_PATH", &self.prefix);
        cargo
    }
}
