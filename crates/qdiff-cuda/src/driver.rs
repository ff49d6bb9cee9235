//! NVIDIA's driver, through `cust`.
//!
//! A context is current to a thread, so every call on a card starts by entering its context.
//! Copies go through the default stream, which keeps order with the card's own, and a launch waits
//! for its kernel: nothing is under way when a buffer is freed or a failure is put into words.

// `cust` leaves launches unsafe, and wraps neither partial reads nor the larger shared memory.
#![allow(unsafe_code)]

mod buffer;
mod failure;

use std::{ffi::c_void, sync::Mutex};

use cust::{
    context::{Context, CurrentContext},
    device::Device,
    memory::{LockedBuffer, mem_get_info},
    module::Module,
    stream::{Stream, StreamFlags},
    sys::{self, CUdevice_attribute as Attribute, CUfunction_attribute},
};
use qdiff_core::{Error, Result};

pub(crate) use self::buffer::Buffer;
use self::failure::{Doing, Status};
use crate::launch::{Launch, SWEEPS};

const PTX: &str = include_str!("../kernels/kernels.ptx");

/// What the PTX was made for: CUDA 12.0, and compute capability 7.5.
const OLDEST_DRIVER: i32 = 12_000;
const OLDEST_CARD: (i32, i32) = (7, 5);

// The calls that meet a machine's troubles. `cust` declares them to return an enum that predates
// CUDA 12, so a newer code, such as that for a reserved card, would be undefined behaviour.
unsafe extern "C" {
    safe fn cuInit(flags: u32) -> Status;
    fn cuDevicePrimaryCtxRetain(context: *mut sys::CUcontext, device: sys::CUdevice) -> Status;
}

/// A card with the kernels loaded.
pub(crate) struct Card {
    number: u32,
    name: String,
    shared_bytes: usize,
    /// Page-locked memory that large copies go through, made when first needed.
    staging: Mutex<Vec<LockedBuffer<u32>>>,
    stream: Stream,
    module: Module,
    /// Last, since the others must be dropped while it lives.
    context: Context,
}

impl Card {
    /// The numbers of the cards that can run the kernels. There is at least one.
    pub(crate) fn usable() -> Result<Vec<u32>> {
        let (mut usable, mut refusal) = (Vec::new(), failure::no_device());
        for number in 0..start()? {
            match find(number) {
                Ok(_) => usable.push(number),
                Err(error) => refusal = error,
            }
        }
        if usable.is_empty() { Err(refusal) } else { Ok(usable) }
    }

    pub(crate) fn open(number: u32) -> Result<Self> {
        let count = start()?;
        if number >= count {
            let problem = format!("there is no CUDA device {number}; the driver shows {count}");
            return Err(Error::Backend(problem));
        }
        let (device, name) = find(number)?;
        let shared_bytes =
            attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        let context = context_of(device, &name)?;
        CurrentContext::set_current(&context).doing("open", &name)?;
        let module = Module::from_ptx(PTX, &[]).doing("load the kernels on", &name)?;
        for kernel in SWEEPS {
            let kernel = module.get_function(kernel).doing("load the kernels on", &name)?;
            let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: The function is of a loaded module.
            let status = unsafe { sys::cuFuncSetAttribute(kernel.to_raw(), limit, shared_bytes) };
            status.doing("claim the shared memory of", &name)?;
        }
        let stream = Stream::new(StreamFlags::DEFAULT, None).doing("open", &name)?;
        let (shared_bytes, staging) = (shared_bytes as usize, Mutex::default());
        Ok(Self { number, name, shared_bytes, staging, stream, module, context })
    }

    pub(crate) fn number(&self) -> u32 {
        self.number
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The most shared memory that a block of threads can have.
    pub(crate) fn shared_bytes(&self) -> usize {
        self.shared_bytes
    }

    pub(crate) fn free_bytes(&self) -> Result<usize> {
        self.enter()?;
        Ok(mem_get_info().doing("measure the memory of", &self.name)?.0)
    }

    /// Runs a kernel to its end.
    ///
    /// # Safety
    /// The job's addresses must be of buffers on this card, as large as its counts imply.
    pub(crate) unsafe fn run<Job>(&self, launch: Launch<Job>) -> Result<()> {
        let Launch { kernel, blocks, threads, shared_bytes, mut job } = launch;
        // The driver refuses an empty grid.
        if blocks.0 == 0 || blocks.1 == 0 {
            return Ok(());
        }
        self.enter()?;
        let arguments = [(&raw mut job).cast::<c_void>()];
        let started = self.module.get_function(kernel).and_then(|kernel| {
            // SAFETY: A `Launch` pairs a kernel with its own argument, which the driver copies.
            unsafe { self.stream.launch(&kernel, blocks, threads, shared_bytes, &arguments) }
        });
        started.and_then(|()| self.stream.synchronize()).doing("run a kernel on", &self.name)
    }

    fn enter(&self) -> Result<()> {
        CurrentContext::set_current(&self.context).doing("reach", &self.name)
    }
}

impl Drop for Card {
    fn drop(&mut self) {
        // For the fields. A card that cannot be reached has nothing left to free.
        let _ = self.enter();
    }
}

/// Starts the driver, and counts the cards.
fn start() -> Result<u32> {
    cuInit(0).doing("start", "the driver")?;
    let version = cust::CudaApiVersion::get().doing("query", "the driver")?;
    let (major, minor) = (version.major(), version.minor());
    if 1000 * major + 10 * minor < OLDEST_DRIVER {
        return Err(Error::Backend(format!(
            "the NVIDIA driver is for CUDA {major}.{minor}; update it to one for CUDA 12.0 or \
             later (version 525 or later)"
        )));
    }
    Device::num_devices().doing("query", "the driver")
}

/// A card that can run the kernels, and its name.
fn find(number: u32) -> Result<(Device, String)> {
    let device = Device::get_device(number).doing("query", "the driver")?;
    let name = device.name().doing("query", "the driver")?;
    let major = attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    if (major, minor) < OLDEST_CARD {
        return Err(Error::Backend(format!(
            "CUDA device {number} ({name}) has compute capability {major}.{minor}; expected 7.5 \
             or more"
        )));
    }
    Ok((device, name))
}

fn context_of(device: Device, name: &str) -> Result<Context> {
    let mut first = std::ptr::null_mut();
    // SAFETY: It writes one handle.
    unsafe { cuDevicePrimaryCtxRetain(&raw mut first, device.as_raw()) }.doing("open", name)?;
    let context = Context::new(device).doing("open", name);
    // SAFETY: This gives up the first hold on the context, and leaves `cust`'s.
    unsafe { sys::cuDevicePrimaryCtxRelease_v2(device.as_raw()) }.doing("open", name)?;
    context
}

fn attribute(device: Device, attribute: Attribute) -> Result<i32> {
    let mut value = 0;
    // SAFETY: It writes one integer.
    let status = unsafe { sys::cuDeviceGetAttribute(&raw mut value, attribute, device.as_raw()) };
    status.doing("query", "the driver").map(|()| value)
}
