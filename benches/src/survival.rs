//! Cox models against R's survival and lifelines, and a screen of all genes.
//!
//! It needs `Rscript` with the package survival, which is `r-cran-survival` in Debian.

use std::{fs, process::Command};

use anyhow::{Result, ensure};
use qdiff::{
    pipeline::TrialFiles,
    sim::{SimulatedPatients, TrialSimulator},
    survival::{Cohort, Cox, Term},
};

use crate::{
    inputs::Scratch,
    measure::{fastest, figures, megabytes, peer, process, qdiff},
    table::{self, ratio, seconds},
};

pub(crate) fn run() -> Result<()> {
    let columns = ["Input", "qdiff", "R's coxph", "Its fitter alone", "lifelines", "Its fit alone"];
    table::header("A Cox model with tied times, its tests and its concordance", &columns);
    compare(557, 12, 30)?;
    compare(1_000_000, 20, 1)?;

    let columns = ["Threads", "Command", "Memory"];
    table::header("20,000 genes in 557 patients, both directions, 11 covariates", &columns);
    screen()
}

/// The age, the arm, and shares of programs. One share is left out, since they sum to 1.
fn covariates(patients: &SimulatedPatients) -> Vec<Vec<f64>> {
    let arm = patients.treated.iter().map(|&it| f64::from(it)).collect();
    let shares = patients.shares.columns().into_iter().skip(1).map(|it| it.to_vec());
    [patients.ages.clone(), arm].into_iter().chain(shares).collect()
}

fn compare(n_patients: usize, n_columns: usize, runs: usize) -> Result<()> {
    let patients = TrialSimulator::new(n_patients).programs(n_columns - 1).patients()?;
    let columns = covariates(&patients);
    let terms = columns.iter().map(|it| Term::numeric("x", it.iter().copied()));
    let terms = terms.collect::<Result<Vec<_>, _>>()?;
    let (ours, fit) = fastest(3 * runs, || {
        Cox::default().fit(&Cohort::new(&patients.months, &patients.died)?, &terms)
    })?;

    let file = Scratch::new("cox.f64")?;
    let events = patients.died.iter().map(|&it| f64::from(it));
    let values = patients.months.iter().copied().chain(events).chain(columns.into_iter().flatten());
    fs::write(&file.0, values.flat_map(f64::to_le_bytes).collect::<Vec<_>>())?;
    let mut rscript = Command::new("Rscript");
    rscript.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/peers/cox.R"));

    let mut row = vec![format!("{n_patients} x {n_columns}"), seconds(ours)];
    for mut script in [rscript, peer("cox.py")] {
        let theirs =
            figures(script.arg(&file.0).args([n_patients, runs].map(|it| it.to_string())))?;
        let gap = theirs.get("log_likelihood")? / fit.log_likelihood - 1.0;
        ensure!(gap.abs() < 1e-9, "the log-likelihoods differ");
        for name in ["seconds", "bare_seconds"] {
            let time = theirs.get(name)?;
            row.push(format!("{} ({})", seconds(time), ratio(time, ours)));
        }
    }
    table::row(&row);
    Ok(())
}

/// The covariates are the age and the true shares of ten programs.
fn screen() -> Result<()> {
    let folder = Scratch::new("trial")?;
    let files = TrialFiles::create(&folder.0)?;
    let trial = TrialSimulator::new(557).programs(11).cells(1).genes(20_000).simulate()?;
    let shares = trial.patients.shares.clone();
    files.save(trial)?;

    let names: Vec<_> = (1..11).map(|program| format!("share_{program}")).collect();
    let of_patients =
        shares.rows().into_iter().map(|row| row.iter().skip(1).map(f64::to_string).collect());
    let clinical = fs::read_to_string(&files.clinical)?;
    let extend = |(line, fields): (&str, Vec<String>)| format!("{line},{}\n", fields.join(","));
    let lines = clinical.lines().zip([names.clone()].into_iter().chain(of_patients));
    fs::write(&files.clinical, lines.map(extend).collect::<String>())?;

    for threads in ["1", "2"] {
        let mut command = qdiff("survival effects --time months --event died --arm arm")?;
        command.args(["--threads", threads, "--covariates", &format!("age,{}", names.join(","))]);
        let whole = process(1, command.arg(&files.clinical).arg("--expression").arg(&files.bulk))?;
        table::row(&[threads, &seconds(whole.get("seconds")?), &megabytes(&whole)?]);
    }
    Ok(fs::remove_dir_all(&folder.0)?)
}
