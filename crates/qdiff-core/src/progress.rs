use std::{fmt, sync::Arc};

/// A hook through which a long job reports its progress and can be stopped.
///
/// Methods are called from worker threads, and should return quickly.
pub trait Progress: Send + Sync {
    /// A stage of `steps` steps begins, which ends the one before. `steps` is 0 when unknown.
    fn begin(&self, _stage: &'static str, _steps: u64) {}

    /// `steps` more steps of the current stage are done.
    fn advance(&self, _steps: u64) {}

    /// Whether the job should stop, with [`Cancelled`].
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// The job was stopped through [`Progress::is_cancelled`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

/// A shared handle on a [`Progress`] hook, as settings hold it. The default is silent.
///
/// ```
/// use qdiff_core::{Cancelled, Monitor, Progress};
///
/// struct Stop;
/// impl Progress for Stop {
///     fn is_cancelled(&self) -> bool {
///         true
///     }
/// }
///
/// assert_eq!(Monitor::new(Stop).advance(1), Err(Cancelled));
/// assert_eq!(Monitor::default().advance(1), Ok(()));
/// ```
#[derive(Clone, Default)]
pub struct Monitor(Option<Arc<dyn Progress>>);

impl Monitor {
    /// Wraps a hook.
    pub fn new(hook: impl Progress + 'static) -> Self {
        Self(Some(Arc::new(hook)))
    }

    /// Announces a stage of `steps` steps (0 when unknown).
    pub fn begin(&self, stage: &'static str, steps: u64) {
        if let Some(hook) = &self.0 {
            hook.begin(stage, steps);
        }
    }

    /// Reports `steps` more steps as done.
    ///
    /// # Errors
    /// [`Cancelled`] if the hook wants the job to stop.
    pub fn advance(&self, steps: u64) -> Result<(), Cancelled> {
        let Some(hook) = &self.0 else { return Ok(()) };
        hook.advance(steps);
        if hook.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    /// A monitor for work inside a stage that is counted in other steps. It can still cancel.
    #[must_use]
    pub fn uncounted(&self) -> Self {
        struct CancelOnly(Arc<dyn Progress>);
        impl Progress for CancelOnly {
            fn is_cancelled(&self) -> bool {
                self.0.is_cancelled()
            }
        }
        self.0.clone().map_or_else(Self::default, |hook| Self::new(CancelOnly(hook)))
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "Monitor(hook)" } else { "Monitor(silent)" })
    }
}
