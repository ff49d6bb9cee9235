//! Every check besides `cargo test --workspace`.

use std::env;

use crate::{
    cuda, features, python,
    shell::{Result, cargo, command, run, target},
};

pub(crate) fn check() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    run(cargo("doc --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    features::check()?;
    run(&mut cargo(crate::package::PACKAGE))?;
    if env::var_os("QDIFF_DATA").is_some() {
        run(&mut cargo("test --workspace --tests -- --ignored"))?;
    } else {
        eprintln!("QDIFF_DATA is not set: skipping the tests on real data");
    }
    check_python()?;
    cuda::check()
}

fn check_python() -> Result<()> {
    let python = python::interpreter()?;
    run(&mut command(&python, "-m ruff check --no-cache"))?;
    run(&mut command(&python, "-m ruff format --check --no-cache"))?;
    let scripts = command("git", "ls-files *.py :!:**/test_*.py").output()?.stdout;
    run(command(&python, "-m mypy").args(String::from_utf8(scripts)?.lines()))?;

    // This builds the command as the tests did, so it is usually there already.
    run(&mut cargo("test --workspace --test cli --no-run"))?;
    let mut pytest =
        command(&python, "-B -m pytest -q -p no:cacheprovider crates/qdiff-cli/tests/python");
    run(pytest.env("QDIFF", target().join("debug/qdiff")))
}
