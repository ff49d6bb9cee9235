use std::fmt;

use fearless_simd::Level;

/// A family of vector instructions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// AVX-512 as on Ice Lake, Zen 4 and later. Earlier processors with AVX-512 use AVX2.
    Avx512,
    /// AVX2 with fused multiply-add.
    Avx2,
    /// NEON, on 64-bit ARM.
    Neon,
    /// Whatever every processor of the compilation target has, such as SSE2.
    Baseline,
}

impl InstructionSet {
    /// The sets that this machine has, widest first. The list is never empty.
    pub fn available() -> Vec<Self> {
        let all = [Self::Avx512, Self::Avx2, Self::Neon, Self::Baseline];
        all.into_iter().filter(|set| set.level().is_some()).collect()
    }

    pub(super) fn widest() -> (Self, Level) {
        let widest = Self::available()[0];
        (widest, widest.level().unwrap_or(Level::baseline()))
    }

    pub(super) fn level(self) -> Option<Level> {
        match self {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx512 => Level::new().as_avx512().map(Level::Avx512),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => Level::new().as_avx2().map(Level::Avx2),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => Level::new().as_neon().map(Level::Neon),
            other => (other == Self::Baseline).then(Level::baseline),
        }
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Avx512 => "AVX-512",
            Self::Avx2 => "AVX2",
            Self::Neon => "NEON",
            Self::Baseline => "baseline instructions",
        })
    }
}
