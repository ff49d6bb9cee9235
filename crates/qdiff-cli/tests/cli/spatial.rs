use std::fs;

use crate::support::{Folder, Printed, real};

fn significant(printed: &Printed) -> Vec<&str> {
    let rows = printed.column("gene").into_iter().zip(printed.column("fdr"));
    rows.filter(|row| row.1.parse::<f64>().unwrap() <= 0.05).map(|row| row.0).collect()
}

#[test]
fn raised_genes_are_found_and_drawn() {
    let folder = Folder::new();
    folder.run("simulate tissue --cells 900 --genes 60 --raised-genes 6 --fold 3 -o tissue.h5ad");
    let printed = folder.run("spatial-genes tissue.h5ad --plot genes.svg --plot-patterns map.png");
    assert!(printed.table.starts_with("gene,p_value,fdr,"));
    assert!(significant(&printed).len() >= 6 && printed.column("gene").len() == 60);
    assert!(
        fs::read_to_string(folder.path("genes.svg")).unwrap().contains(significant(&printed)[0])
    );
    assert!(fs::read(folder.path("map.png")).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(printed.table, folder.run("spatial-genes tissue.h5ad --threads 1").table);

    // Within each true region, nothing is left to find.
    folder.run("spatial-genes tissue.h5ad -o tissue.h5ad");
    assert!(significant(&folder.run("spatial-genes tissue.h5ad --sample label")).len() <= 1);
}

#[test]
fn coordinates_are_joined_by_name_or_asked_for() {
    let folder = Folder::new();
    let lines = |line: fn(usize) -> String| (0..144).map(line).collect::<String>();
    let counts =
        lines(|at| format!("c{at},{},{},40\n", if at < 60 { 9 } else { at % 2 }, at * 7 % 5));
    folder.write("counts.csv", &format!("cell,edge,noise,flat\n{counts}"));
    folder.write(
        "places.csv",
        &format!("cell,x,y\n{}", lines(|at| format!("c{},{},{}\n", 143 - at, at % 12, at / 12))),
    );
    folder.refuses("spatial-genes counts.csv", "--coordinates");
    folder.refuses(
        "spatial-genes counts.csv --coordinates places.csv -o places.csv",
        "would be lost",
    );
    folder.refuses(
        "spatial-genes counts.csv --coordinates places.csv --plot a.png --plot-genes Z",
        "no gene",
    );
    let printed = folder.run("spatial-genes counts.csv --coordinates places.csv");
    assert!(significant(&printed).contains(&"edge") && !significant(&printed).contains(&"noise"));
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn a_spot_table_and_a_space_ranger_folder_need_no_options() {
    let folder = Folder::new();
    let run = |input| {
        let output =
            folder.command("spatial-genes --no-patterns").arg(real(input)).output().unwrap();
        Printed { table: String::from_utf8(output.stdout).unwrap(), summary: String::new() }
    };
    let bulb = run("spatial/mob_rep11.tsv.gz");
    assert!(["Pcp4", "Apod", "Slc17a7", "Glul"].iter().all(|it| significant(&bulb).contains(it)));
    assert_eq!(run("spatial/visium_mouse_brain").column("gene").len(), 100);
}
