//! Timing calls, commands and peers.

use std::{
    env,
    ffi::OsStr,
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};

/// The figures that a script printed as JSON.
pub(crate) struct Figures(serde_json::Value);

impl Figures {
    pub(crate) fn get(&self, name: &str) -> Result<f64> {
        self.0[name].as_f64().with_context(|| format!("the script gave no {name}"))
    }
}

/// The shortest of `runs` times, and the last result.
pub(crate) fn fastest<T, E>(
    runs: usize,
    mut work: impl FnMut() -> Result<T, E>,
) -> Result<(f64, T), E> {
    let start = Instant::now();
    let result = work()?;
    let seconds = start.elapsed().as_secs_f64();
    if runs <= 1 {
        return Ok((seconds, result));
    }
    drop(result);
    fastest(runs - 1, work).map(|(others, result)| (seconds.min(others), result))
}

/// The command that runs a script in `benches/peers`.
pub(crate) fn peer(script: &str) -> Command {
    let mut python = Command::new(env::var_os("QDIFF_PYTHON").unwrap_or("python3".into()));
    python.arg("-B").arg(format!("{}/peers/{script}", env!("CARGO_MANIFEST_DIR")));
    // These would keep OpenBLAS from its best kernels.
    python.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
    python
}

/// The `qdiff` that was built beside this program.
pub(crate) fn qdiff(arguments: &str) -> Result<Command> {
    let mut qdiff = Command::new(env::current_exe()?.with_file_name("qdiff"));
    qdiff.arg("--quiet").args(arguments.split_whitespace());
    Ok(qdiff)
}

pub(crate) fn figures(script: &mut Command) -> Result<Figures> {
    let output = script.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{script:?} failed");
    let last = String::from_utf8(output.stdout)?.lines().last().unwrap_or_default().to_owned();
    Ok(Figures(serde_json::from_str(&last)?))
}

/// The `seconds` and the peak `bytes` of a whole process, at the fastest of `runs`.
pub(crate) fn process(runs: usize, command: &Command) -> Result<Figures> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    figures(peer("measure.py").arg(runs.to_string()).args(words.collect::<Vec<&OsStr>>()))
}

pub(crate) fn megabytes(process: &Figures) -> Result<String> {
    Ok(format!("{:.0} MB", process.get("bytes")? / 1e6))
}
