//! Every check besides `cargo test --workspace`.

use std::{env, fs, path::Path, thread};

use crate::{
    cuda, features, package, python,
    shell::{Result, cargo, command, run, target},
};

pub(crate) fn check() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    // This builds the command as the tests did, so it is usually there already. It is copied
    // because the CUDA checks build another in its place.
    run(&mut cargo("test --workspace --test cli --no-run"))?;
    let qdiff = target().join("under-test/qdiff");
    fs::create_dir_all(target().join("under-test"))?;
    fs::copy(target().join("debug/qdiff"), &qdiff)?;

    // Python leaves all cores but one idle.
    thread::scope(|scope| {
        let python = scope.spawn(|| check_python(&qdiff).map_err(|error| error.to_string()));
        check_rust()?;
        Ok(python.join().map_err(|_| "the Python checks panicked")??)
    })
}

fn check_rust() -> Result<()> {
    run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    run(cargo("doc --no-deps").env("RUSTDOCFLAGS", "-D warnings"))?;
    features::check()?;
    run(&mut cargo(package::PACKAGE))?;
    if env::var_os("QDIFF_DATA").is_some() {
        run(&mut cargo("test --workspace --tests -- --ignored"))?;
    } else {
        eprintln!("QDIFF_DATA is not set: skipping the tests on real data");
    }
    cuda::check()
}

fn check_python(qdiff: &Path) -> Result<()> {
    let python = python::interpreter()?;
    run(&mut command(&python, "-m ruff check --no-cache"))?;
    run(&mut command(&python, "-m ruff format --check --no-cache"))?;
    let scripts = command("git", "ls-files *.py :!:**/test_*.py").output()?.stdout;
    run(command(&python, "-m mypy").args(String::from_utf8(scripts)?.lines()))?;
    let mut pytest =
        command(&python, "-B -m pytest -q -p no:cacheprovider crates/qdiff-cli/tests/python");
    run(pytest.env("QDIFF", qdiff))
}
