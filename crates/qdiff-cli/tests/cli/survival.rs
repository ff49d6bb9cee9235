//! Clinical tables as they come, and the chain from an atlas to a biomarker.

use std::fs;

use crate::support::{Folder, Printed, real};

const CLINICAL: &str = "\
patient,days,status,outcome,arm,age,msi
a,5,2,dead,old,71,low
b,8,2,dead,new,55,low
c,12,1,alive,old,NA,low
d,14,2,dead,old,60,high
e,20,2,dead,new,66,low
f,23,2,dead,old,49,
g,27,1,lost,new,58,low
h,30,2,dead,new,62,low
";

fn clinic() -> Folder {
    let folder = Folder::new();
    folder.write("clinical.csv", CLINICAL);
    folder
}

fn cox(options: &str) -> String {
    format!("survival cox clinical.csv --time days {options}")
}

fn number(printed: &Printed, heading: &str, row: usize) -> f64 {
    printed.column(heading)[row].parse().unwrap()
}

fn saved(folder: &Folder, name: &str) -> Printed {
    Printed { table: fs::read_to_string(folder.path(name)).unwrap(), summary: String::new() }
}

#[test]
fn events_are_read_in_any_coding_but_never_guessed() {
    let folder = clinic();
    let coded = folder.run(&cox("--event status --covariates arm"));
    assert!(coded.table.starts_with("term,coef,se,hazard_ratio,p_value,"));
    assert_eq!(
        folder.run(&cox("--event outcome --event-value dead --covariates arm")).table,
        coded.table
    );
    folder.refuses(&cox("--event outcome"), "--event-value");
    folder.refuses(&cox("--event outcome --event-value Dead"), "\"dead\"");
    for [censored, event] in [["0", "1"], ["FALSE", "TRUE"], ["0.0", "1.0"]] {
        let recoded =
            CLINICAL.replace(",1,", &format!(",{censored},")).replace(",2,", &format!(",{event},"));
        folder.write("clinical.csv", &recoded);
        assert_eq!(folder.run(&cox("--event status --covariates arm")).table, coded.table);
    }
    folder.write("clinical.csv", &CLINICAL.replace("5,2,dead", "5,2,Dead"));
    folder.refuses(&cox("--event outcome --event-value dead"), "both \"dead\" and \"Dead\"");
    for ambiguous in [CLINICAL.replace(",2,", ",1,"), CLINICAL.replace("12,1", "12,0")] {
        folder.write("clinical.csv", &ambiguous);
        folder.refuses(&cox("--event status"), "--event-value");
    }
}

#[test]
fn rows_that_are_left_out_are_counted() {
    let folder = clinic();
    folder.write("scores.csv", "sample,score\nh,3\ng,1\ne,2\nc,4\nb,9\nz,1\n");
    let options = "--event status --where msi!=high --scores scores.csv --covariates score,age";
    let summary = folder.run(&cox(options)).summary;
    for line in [
        "msi!=high left out 2 rows, 1 for a missing value",
        "1 patient not in scores.csv, and left out: \"a\"",
        "1 row of scores.csv without a selected patient: \"z\"",
        "dropped 1 row with a missing value (age: 1)",
        "4 patients with 3 events",
    ] {
        assert!(summary.contains(line), "{line}: {summary}");
    }
    assert!(folder.run(&cox("--event status --where age>=60")).summary.contains("4 patients"));
    folder.refuses(&cox("--event status --where msi!=hihg"), "\"high\"");
    folder.refuses(&cox("--event status --scores scores.csv --patient arm"), "several rows");
    folder.refuses(&cox("--event status --scores scores.csv -o scores.csv"), "it is an input");
}

#[test]
fn what_cannot_be_estimated_is_named() {
    let folder = clinic();
    let printed = folder.run(&cox("--event status --covariates outcome --reference outcome=dead"));
    assert_eq!(printed.column("p_value"), ["", ""]);
    assert!(printed.summary.contains("no estimate for outcome=alive, outcome=lost (infinite"));
    folder.write("clinical.csv", &CLINICAL.replace("e,20", "e,-20"));
    folder.refuses(&cox("--event status --covariates age"), "line 6: \"days\" holds -20");
}

#[test]
fn an_interaction_without_its_main_effect_has_a_slope_for_each_level() {
    let folder = clinic();
    let [nested, crossed] = ["arm,arm:age", "arm*age"]
        .map(|terms| folder.run(&cox(&format!("--event status --covariates {terms}"))));
    assert_eq!(nested.column("term"), ["arm=old", "arm=new:age", "arm=old:age"]);
    let slope = number(&crossed, "coef", 1) + number(&crossed, "coef", 2);
    assert!((number(&nested, "coef", 2) - slope).abs() < 1e-6);
}

#[test]
fn a_lone_patient_takes_the_log_rank_p_value_only_by_inflating_it() {
    let folder = Folder::new();
    let p_value = |lone: u32| {
        let row = |day| format!("{day},1,{}\n", day == lone);
        let rows: String = (1..=100).map(row).collect();
        folder.write("t.csv", &format!("day,died,lone\n{rows}"));
        let options = "--time day --event died --event-value 1 --by lone --statistics s.csv";
        folder.run(&format!("survival curves t.csv {options}"));
        let statistics = saved(&folder, "s.csv");
        assert!(number(&statistics, "log_rank", 0) > 1.0);
        statistics.column("p_value")[0].parse::<f64>().ok()
    };
    // To die first has a chance of 0.01, which the test would put at 1e-23.
    assert_eq!(p_value(1), None);
    assert!(p_value(20).unwrap() > 0.05);
}

#[test]
fn a_model_predicts_and_curves_are_compared() {
    let folder = clinic();
    let fit = folder
        .run(&cox("--event status --covariates arm --curves at.csv --at arm=new --at arm=old"));
    let hazard = |row| number(&saved(&folder, "at.csv"), "cumulative_hazard", row);
    assert!((hazard(6) / hazard(0) - number(&fit, "hazard_ratio", 0)).abs() < 1e-9);

    folder.run(&cox("--event status --covariates arm --statistics cox.csv --plot cox.png"));
    let options = "--time days --event status --by arm --statistics km.csv --plot km.svg";
    let curves = folder.run(&format!("survival curves clinical.csv {options}"));
    assert_eq!(curves.column("survival")[..4], ["0.75", "0.5", "0.5", "0"]);
    // Without ties, the log-rank test is the Cox model's score test.
    let score = number(&saved(&folder, "cox.csv"), "value", 5);
    assert!((number(&saved(&folder, "km.csv"), "log_rank", 0) - score).abs() < 1e-9);
}

const EFFECTS: &str = "survival effects clinical.csv --scores scores.csv --time months --event died \
                       --arm arm --covariates age --replicates 100";

fn projected(interaction: u8) -> Folder {
    let folder = Folder::new();
    folder.run(&format!("simulate trial --cells 600 --genes 600 --interaction {interaction} -o ."));
    folder.run("programs atlas.h5ad --rank 8 -o fitted.h5ad");
    folder.run("project fitted.h5ad bulk.h5ad -o scores.csv");
    folder
}

#[test]
fn the_chain_finds_a_planted_program_and_its_genes() {
    let folder = projected(2);
    let outputs = "--groups groups.csv --genes genes.csv --curves curves.csv --plot a.svg \
                   --curve-plot b.svg --gene-plot c.png";
    let found = folder.run(&format!("{EFFECTS} --expression bulk.h5ad {outputs}"));
    assert!(number(&found, "fdr", 0) < 1e-3 && number(&found, "ratio", 0) > 1.5);
    assert!(number(&saved(&folder, "groups.csv"), "stability", 0) > 0.9);
    // The planted program raises every sixteenth gene.
    let genes = saved(&folder, "genes.csv");
    let is_planted = |gene: &&str| gene["gene_".len()..].parse::<u32>().unwrap() % 16 == 0;
    assert!(genes.column("gene").into_iter().take(10).all(|gene| is_planted(&gene)));
}

#[test]
fn the_chain_finds_nothing_where_nothing_is_planted() {
    let found = projected(1).run(EFFECTS);
    assert!(found.summary.contains("Tested 16 contrasts") && number(&found, "fdr", 0) > 0.05);
}

#[test]
fn withheld_scores_are_listed_and_axes_give_a_component() {
    let folder = Folder::new();
    folder.run("simulate trial --patients 120 --cells 1 --genes 16 -o .");
    let row = |it: u32| format!("patient_{it},,{},{},{}\n", it % 3, it % 7, it % 11);
    let rows: String = (0..120).map(row).collect();
    folder.write("scores.csv", &format!("sample,program_0,program_1,qphate_0,qphate_1\n{rows}"));
    let all = folder.run(EFFECTS);
    assert!(
        all.summary.contains("Tested 8 contrasts")
            && all.summary.contains("(no values): program_0")
    );
    let paper = folder.run(&format!("{EFFECTS} --method paper"));
    let mut markers = paper.column("marker");
    markers.sort_unstable();
    markers.dedup();
    assert_eq!(markers, ["program_0", "program_1", "qphate_pc1"]);
    folder.refuses(&format!("{EFFECTS} --markers program_0"), "no marker can be tested");
    folder.refuses(&format!("{EFFECTS} --where arm=drug"), "expected two arms");
}

#[test]
fn a_screen_counts_missing_scores_and_names_idle_covariates() {
    let folder = Folder::new();
    folder.run("simulate trial --patients 120 --cells 1 --genes 16 -o .");
    let row = |it| format!("patient_{it},{it},7\n");
    let rows: String = (1..120).map(row).collect();
    folder.write("scores.csv", &format!("sample,score,site\npatient_0,NA,7\n{rows}"));
    let summary = folder.run(&format!("{EFFECTS} --markers score --covariates site")).summary;
    assert!(summary.contains("(score: 1)") && summary.contains("no estimate for site (constant)"));
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn the_chain_tests_programs_in_the_colorectal_cohort() {
    let folder = Folder::new();
    let [cells, arrays, clinical] = [
        "cells/pbmc3k.h5ad",
        "survival/crc_gse17536_expression.csv.gz",
        "survival/crc_gse17536_clinical.csv",
    ]
    .map(|file| real(file).display().to_string());
    folder.run(&format!("programs {cells} -o fitted.h5ad"));
    folder.run(&format!("project fitted.h5ad {arrays} --scale log -o scores.csv"));
    let found = folder.run(&format!(
        "survival effects {clinical} --scores scores.csv --time SurvivalTime --event overall_event \
         --arm AdjCTX --covariates AJCC_Stage,AgeAtDiagnosis --expression {arrays} --scale log"
    ));
    assert!(found.column("p_value").iter().filter(|it| !it.is_empty()).count() >= 16);
    assert!(found.summary.contains("177 patients with 73 events"));
}
