use std::fs;

use crate::support::{Folder, real};

fn with_tissue() -> Folder {
    let folder = Folder::new();
    folder.run("simulate tissue --cells 600 --genes 100 --fold 4 -o tissue.h5ad");
    folder
}

#[test]
fn domains_are_listed_stored_and_drawn() {
    let folder = with_tissue();
    let printed = folder.run("segment tissue.h5ad --plot domains.png");
    assert!(printed.table.starts_with("cell,domain,confidence\n"));
    assert!(printed.summary.contains("Found 4 domains"), "{}", printed.summary);
    assert!(fs::read(folder.path("domains.png")).unwrap().starts_with(b"\x89PNG"));

    folder.run("segment tissue.h5ad -o tissue.h5ad --threads 1");
    let listed: Vec<_> = printed.column("domain").iter().map(|it| it.parse().ok()).collect();
    assert_eq!(folder.codes("tissue.h5ad", "qdiff_domain"), listed);
    assert!(folder.agreement("tissue.h5ad", "qdiff_domain") > 0.9);
    assert!(folder.read("tissue.h5ad").metadata.column("qdiff_domain_confidence").is_ok());

    let summary = folder.run("segment tissue.h5ad --sample label --no-align --domains 3").summary;
    assert!(summary.contains("Found 3 domains") && summary.contains("4 samples"), "{summary}");
}

#[test]
fn the_papers_method_and_its_baselines_are_options() {
    let folder = with_tissue();
    let tables = ["", "--q 1", "--compare means", "--grouping leiden --domains 6"].map(|options| {
        let printed =
            folder.run(&format!("segment tissue.h5ad --method paper --rexels 40 {options}"));
        assert!(printed.summary.contains("40 rexels"), "{}", printed.summary);
        printed.table
    });
    assert!(tables[1..].iter().all(|table| *table != tables[0]));
}

#[test]
fn mistakes_are_explained() {
    let folder = with_tissue();
    folder.write("counts.csv", "cell,a,b\nc0,1,2\nc1,3,1\n");
    folder.write("places.csv", "cell,x,y\nc1,0,0\nc0,1,1\n");
    for (arguments, cause) in [
        ("counts.csv", "--coordinates"),
        ("counts.csv --coordinates places.csv --domains 3", "3 domains from 2 cells"),
        ("counts.csv --coordinates places.csv -o places.csv", "would be lost"),
        ("tissue.h5ad --method paper --rexels 601", "601 rexels from 600"),
        ("tissue.h5ad --sample donor", "donor"),
        ("absent.h5ad --rexels 10", "paper's method"),
        ("absent.h5ad --domains 0", "1 to 200"),
    ] {
        folder.refuses(&format!("segment {arguments}"), cause);
    }
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn a_spot_table_and_a_space_ranger_folder_need_no_options() {
    let folder = Folder::new();
    for input in ["spatial/mob_rep11.tsv.gz", "spatial/visium_mouse_brain"] {
        let output = folder.command("segment").arg(real(input)).output().unwrap();
        let table = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.status.success() && table.contains(",0,") && table.contains(",1,"),
            "{input}"
        );
    }
}
