//! Progress bars, summaries and errors, all on standard error.

use std::{
    io::{self, Write},
    process::ExitCode,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};
use qdiff::{Cancelled, Monitor, Progress, pipeline};

/// The shell's status for a program that Ctrl-C stopped.
const INTERRUPTED: u8 = 130;

#[derive(Clone)]
pub(crate) struct Console {
    bar: ProgressBar,
    quiet: bool,
    interrupted: Arc<AtomicBool>,
    start: Instant,
}

impl Console {
    pub(crate) fn new(quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        Self { bar, quiet, interrupted: Arc::default(), start: Instant::now() }
    }

    /// Makes Ctrl-C cancel the job, so that a half-written file is removed. A second one exits.
    pub(crate) fn cancel_on_interrupt(&self) -> Result<(), ctrlc::Error> {
        let interrupted = Arc::clone(&self.interrupted);
        ctrlc::set_handler(move || {
            if interrupted.swap(true, Relaxed) {
                std::process::exit(INTERRUPTED.into());
            }
        })
    }

    pub(crate) fn monitor(&self) -> Monitor {
        Monitor::new(self.clone())
    }

    /// Announces the writing of results, unless the user has given up on them.
    pub(crate) fn begin_writing(&self) -> Result<(), Cancelled> {
        // The table may go to the terminal that the bar is on.
        self.bar.finish_and_clear();
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    /// Prints a headline, and its details below it.
    pub(crate) fn report(&self, summary: &[String]) {
        if !self.quiet {
            self.bar.finish_and_clear();
            say(&summary.join("\n  "));
        }
    }

    pub(crate) fn finish(&self, result: anyhow::Result<()>) -> ExitCode {
        self.bar.finish_and_clear();
        let Err(error) = result else {
            self.report(&[format!("Done in {:.2} s", self.start.elapsed().as_secs_f64())]);
            return ExitCode::SUCCESS;
        };
        if matches!(error.downcast_ref(), Some(pipeline::Error::Io(it)) if it.is_broken_pipe()) {
            return ExitCode::SUCCESS;
        }
        say(&format!("error: {error:#}"));
        if self.is_cancelled() { INTERRUPTED.into() } else { ExitCode::FAILURE }
    }
}

/// Writes a result to standard output.
pub(crate) fn print(bytes: &[u8]) -> pipeline::Result<()> {
    Ok(io::stdout().write_all(bytes).map_err(qdiff::io::Error::Write)?)
}

/// Unlike `eprintln!`, this does not panic when nobody listens.
fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

impl Progress for Console {
    fn begin(&self, stage: &'static str, steps: u64) {
        let template =
            if steps == 0 { "{msg} {spinner}" } else { "{msg:32} {bar:30} {percent:>3}% {eta}" };
        self.bar
            .set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        self.bar.set_message(stage);
        self.bar.set_length(steps);
        self.bar.reset();
        if !self.bar.is_hidden() {
            self.bar.enable_steady_tick(Duration::from_millis(100));
        }
    }

    fn advance(&self, steps: u64) {
        self.bar.inc(steps);
    }

    fn is_cancelled(&self) -> bool {
        self.interrupted.load(Relaxed)
    }
}
