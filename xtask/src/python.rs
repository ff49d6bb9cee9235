//! The Python that runs the peers and the linters.

use std::{env, path::PathBuf};

use crate::shell::{Result, command, run, target};

/// `QDIFF_PYTHON`, or else an environment under `target` with the pinned packages.
pub(crate) fn interpreter() -> Result<PathBuf> {
    if let Some(python) = env::var_os("QDIFF_PYTHON") {
        return Ok(python.into());
    }
    let environment = target().join("python");
    let python = environment.join("bin/python");
    if !python.exists() {
        run(command("python3", "-m venv").arg(&environment))?;
    }
    let install =
        "-m pip install --quiet --disable-pip-version-check -r benches/peers/requirements.txt";
    run(&mut command(&python, install))?;
    Ok(python)
}
