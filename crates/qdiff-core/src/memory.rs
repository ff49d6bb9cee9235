//! Refusing a job that would not fit in memory, before it starts.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// A job needs more memory than the machine has to give.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{job} needs {:.1} GB of memory, and {:.1} GB is available; {advice}", *.needed as f64 / 1e9, *.available as f64 / 1e9)]
#[non_exhaustive]
pub struct OutOfMemory {
    /// What was to be done.
    pub job: &'static str,
    /// The bytes it needs.
    pub needed: u64,
    /// The bytes available.
    pub available: u64,
    /// The way out.
    pub advice: &'static str,
}

/// Requests below this are not worth asking the system about.
const ALWAYS_FITS: u64 = 64 << 20;

/// Checks that `items` items of `bytes_each` bytes fit in the memory that is available now,
/// within the container's limit if there is one.
///
/// # Errors
/// [`OutOfMemory`], with `job` and `advice` in its message.
///
/// ```
/// use qdiff_core::memory::ensure;
///
/// assert!(ensure(1000, 8, "a small table", "").is_ok());
/// assert!(ensure(u64::MAX, 8, "a huge table", "use fewer cells").is_err());
/// ```
pub fn ensure(
    items: u64,
    bytes_each: u64,
    job: &'static str,
    advice: &'static str,
) -> Result<(), OutOfMemory> {
    let needed = items.saturating_mul(bytes_each);
    if needed < ALWAYS_FITS {
        return Ok(());
    }
    let available = available_bytes();
    if needed <= available { Ok(()) } else { Err(OutOfMemory { job, needed, available, advice }) }
}

fn available_bytes() -> u64 {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::everything());
    let Ok(system) = System::new_with_specifics(memory) else { return isize::MAX as u64 };
    // A container's "free" figure counts the page cache as used, so go by its resident set.
    let in_container =
        system.cgroup_limits().map_or(u64::MAX, |it| it.total_memory.saturating_sub(it.rss));
    (system.available_memory() + system.free_swap()).min(in_container)
}
