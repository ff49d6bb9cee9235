//! Building and checking the CUDA back end on a machine without a GPU.

mod toolkit;

use std::{
    env::consts::{ARCH, OS},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use self::toolkit::Toolkit;
use crate::shell::{Result, command, root, run, target};

const PTX: &str = "crates/qdiff-cuda/kernels/kernels.ptx";

/// The oldest cards that are supported, and the H100.
const ARCHITECTURES: [&str; 2] = ["sm_75", "sm_90"];

/// With the whole workspace selected, dependencies keep the features that the other checks built
/// them with.
const WITH_CUDA: &str = "--workspace --features qdiff-cli/cuda";

/// Every check that needs no GPU.
pub(crate) fn check() -> Result<()> {
    if (OS, ARCH) != ("linux", "x86_64") {
        eprintln!("this is not x86-64 Linux: skipping the CUDA checks");
        return Ok(());
    }
    let toolkit = Toolkit::find()?;
    require_fresh_ptx(&toolkit)?;
    require_no_spills(&toolkit)?;
    run(toolkit.cargo(&format!("clippy {WITH_CUDA} --all-targets")).args(["--", "-Dwarnings"]))?;

    let shim = build_shim(&toolkit)?;
    let mut tests = toolkit.cargo(&format!("test {WITH_CUDA} --test cuda --example gpu-check"));
    run(tests.env("LD_LIBRARY_PATH", &shim))?;
    check_command(&toolkit, &shim)
}

pub(crate) fn write_ptx() -> Result<()> {
    compile_ptx(&Toolkit::find()?, &root().join(PTX))
}

pub(crate) fn check_ptx() -> Result<()> {
    require_fresh_ptx(&Toolkit::find()?)
}

pub(crate) fn build_gpu_check() -> Result<()> {
    let build = "build --release --package qdiff-cuda --features driver --example gpu-check";
    run(&mut Toolkit::find()?.cargo(build))?;
    let program = target().join("gpu-check");
    fs::copy(target().join("release/examples/gpu-check"), &program)?;
    eprintln!("Copy {} to a machine with a GPU, and run it.", program.canonicalize()?.display());
    Ok(())
}

/// A folder for what the checks build.
fn scratch(name: &str) -> Result<PathBuf> {
    let folder = target().join("cuda-checks").join(name);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn compile_ptx(toolkit: &Toolkit, output: &Path) -> Result<()> {
    // Without -fmad=false, nvcc would fuse operations that the shim and the error bounds do not.
    let flags = "-ptx -arch=compute_75 -std=c++17 -fmad=false -Werror all-warnings";
    let mut nvcc = command(toolkit.program("nvcc"), flags);
    run(nvcc.arg("crates/qdiff-cuda/kernels/kernels.cu").arg("-o").arg(output))
}

fn require_fresh_ptx(toolkit: &Toolkit) -> Result<()> {
    let fresh = scratch("ptx")?.join("kernels.ptx");
    compile_ptx(toolkit, &fresh)?;
    if fs::read(fresh)? == fs::read(root().join(PTX))? {
        return Ok(());
    }
    Err(format!("{PTX} is not what this nvcc makes of the kernels; run `cargo xtask ptx`").into())
}

fn require_no_spills(toolkit: &Toolkit) -> Result<()> {
    for architecture in ARCHITECTURES {
        let flags = "--warn-on-spills --warn-on-local-memory-usage --warning-as-error";
        let mut ptxas = command(toolkit.program("ptxas"), flags);
        ptxas.args(["--gpu-name", architecture, PTX, "-o"]);
        run(ptxas.arg(scratch("ptx")?.join(architecture).with_extension("cubin")))?;
    }
    Ok(())
}

/// Builds the imitation of the driver, and gives its folder.
fn build_shim(toolkit: &Toolkit) -> Result<PathBuf> {
    let folder = scratch("shim")?;
    let flags = "-std=c++17 -O2 -march=native -ffp-contract=off -fno-strict-aliasing \
        -shared -fPIC -fno-semantic-interposition -Wl,-Bsymbolic \
        -Wall -Wextra -Werror -Wno-unknown-pragmas \
        -fsanitize=alignment,shift,signed-integer-overflow -fsanitize-undefined-trap-on-error \
        crates/qdiff-cuda/shim/driver.cpp -isystem";
    run(command("c++", flags).arg(toolkit.include()).arg("-o").arg(folder.join("libcuda.so.1")))?;
    Ok(folder)
}

/// Runs `--device cuda` on machines where it must work, and where it must say why it cannot.
fn check_command(toolkit: &Toolkit, shim: &Path) -> Result<()> {
    // This builds the command as the tests do. It cannot start without a driver, so it must not
    // stay where the usual one is expected.
    run(&mut toolkit.cargo(&format!("test {WITH_CUDA} --test cli --no-run")))?;
    let (folder, stub) = (scratch("command")?, scratch("stub")?);
    fs::rename(target().join("debug/qdiff"), folder.join("qdiff"))?;
    fs::copy(toolkit.stub(), stub.join("libcuda.so.1"))?;
    let qdiff = |arguments: &str, driver: &Path| {
        let mut qdiff = command(folder.join("qdiff"), arguments);
        qdiff.current_dir(&folder).env("LD_LIBRARY_PATH", driver).arg("--quiet");
        qdiff
    };

    run(&mut qdiff("simulate cells --cells 200 --genes 1000 -o cells.h5ad", shim))?;
    run(&mut qdiff("simulate tissue --cells 200 --genes 100 --fold 6 -o tissue.h5ad", shim))?;
    for job in ["cluster cells.h5ad", "segment tissue.h5ad --method paper --domains 4"] {
        let labels = |device: &str| -> Result<Vec<String>> {
            run(&mut qdiff(&format!("{job} --device {device} -o labels.csv"), shim))?;
            let table = fs::read_to_string(folder.join("labels.csv"))?;
            Ok(table.lines().filter_map(|line| line.split(',').nth(1)).map(String::from).collect())
        };
        if labels("cpu")? != labels("cuda")? {
            return Err(format!("{job}: --device cuda and --device cpu give other labels").into());
        }
    }

    let on_gpu = "cluster cells.h5ad --device cuda";
    require_refusal(&mut qdiff(on_gpu, &stub), "is the stub")?;
    let machines = [
        ("QDIFF_SHIM_CARDS", "", "no CUDA device"),
        ("QDIFF_SHIM_CARDS", "v100", "compute capability 7.0"),
        ("QDIFF_SHIM_CARDS", "full", "MB is available"),
        ("QDIFF_SHIM_CARDS", "busy", "reserved by another program"),
        ("QDIFF_SHIM_DRIVER", "11080", "is for CUDA 11.8"),
    ];
    machines.into_iter().try_for_each(|(name, value, cause)| {
        require_refusal(qdiff(on_gpu, shim).env(name, value), cause)
    })
}

fn require_refusal(command: &mut Command, cause: &str) -> Result<()> {
    let output = command.output()?;
    let message = String::from_utf8_lossy(&output.stderr);
    if output.status.code() == Some(1) && message.contains(cause) {
        eprint!("refused, as it should be: {message}");
        return Ok(());
    }
    Err(format!("expected an error that says {cause:?}; got {}: {message}", output.status).into())
}
