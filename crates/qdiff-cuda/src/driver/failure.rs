//! The driver's status codes, in words.
//!
//! `cust`'s own messages come from the driver, and formatting them panics if it is the stub.

use cust::{
    error::{CudaError, CudaResult},
    sys::CUresult,
};
use qdiff_core::{Error, Result};

const OUT_OF_MEMORY: &str = "it is out of memory; is another program using it?";

pub(super) fn no_device() -> Error {
    Error::Backend("no CUDA device was found; check nvidia-smi and CUDA_VISIBLE_DEVICES".into())
}

pub(super) trait Doing<T> {
    /// Turns a failure into "CUDA could not `verb` `object`", with its cause.
    fn doing(self, verb: &str, object: &str) -> Result<T>;
}

fn failure(verb: &str, object: &str, cause: &str) -> Error {
    Error::Backend(format!("CUDA could not {verb} {object}: {cause}"))
}

impl<T> Doing<T> for CudaResult<T> {
    fn doing(self, verb: &str, object: &str) -> Result<T> {
        self.map_err(|error| {
            let cause = match error {
                CudaError::OutOfMemory => OUT_OF_MEMORY,
                CudaError::LaunchTimeout => "the display's time limit ended it; use another card",
                other => &format!("the driver reports {other:?}"),
            };
            failure(verb, object, cause)
        })
    }
}

/// A bare `CUresult`, which may be one that `cust`'s enum lacks.
#[repr(transparent)]
pub(super) struct Status(u32);

impl Doing<()> for Status {
    fn doing(self, verb: &str, object: &str) -> Result<()> {
        let cause = match self.0 {
            0 => return Ok(()),
            2 => OUT_OF_MEMORY,
            34 => "libcuda.so.1 is the stub, which is only for linking",
            46 => "it is reserved by another program; choose cards with CUDA_VISIBLE_DEVICES",
            100 => return Err(no_device()),
            803 => "its library and its kernel module differ in version; a restart may help",
            other => &format!("the driver reports error {other}"),
        };
        Err(failure(verb, object, cause))
    }
}

impl Doing<()> for CUresult {
    fn doing(self, verb: &str, object: &str) -> Result<()> {
        Status(self as u32).doing(verb, object)
    }
}
