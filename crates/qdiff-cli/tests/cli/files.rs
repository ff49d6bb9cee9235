use std::{fs, process::Stdio};

use crate::support::Folder;

#[test]
fn a_table_gives_what_the_h5ad_gives() {
    let folder = Folder::with_cells();
    folder.run("simulate cells --cells 300 --genes 1500 --types 3 -o cells.tsv");
    assert_eq!(folder.run("graph cells.tsv").table, folder.run("graph cells.h5ad").table);
    folder.run("cluster cells.tsv -o from_table.h5ad");
    assert_eq!(folder.read("from_table.h5ad").matrix, folder.read("cells.h5ad").matrix);
}

#[test]
fn an_output_never_replaces_an_input_that_it_does_not_hold() {
    let folder = Folder::with_cells();
    let counts = "cell,a,b\nx,1,2\ny,3,1\n";
    folder.write("counts.csv", counts);
    folder.refuses("cluster counts.csv -o ./counts.csv", "would be lost");
    folder.refuses("transfer cells.h5ad counts.csv -o cells.h5ad", "would be lost");
    assert_eq!(fs::read_to_string(folder.path("counts.csv")).unwrap(), counts);
}

#[test]
fn a_bad_output_is_found_before_the_input_is_read() {
    let folder = Folder::new();
    folder.refuses("cluster missing.h5ad -o out.xlsx", ".h5ad, .csv or .tsv");
    folder.refuses("cluster missing.h5ad -o nowhere/out.csv", "nowhere");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = Folder::with_cells();
    let mut command = folder.command("graph cells.h5ad --method paper --q 1");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop((child.stdout.take(), child.stderr.take()));
    assert!(child.wait().unwrap().success());
}
