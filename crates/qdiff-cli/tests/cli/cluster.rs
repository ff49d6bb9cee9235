use std::{collections::HashSet, fs};

use qdiff::io::Value;

use crate::support::Folder;

#[test]
fn the_demo_finds_its_types() {
    let folder = Folder::new();
    assert!(folder.run("demo").summary.contains("Found 8 clusters"));
    assert!(folder.agreement("qdiff-demo/result.h5ad", "qdiff_cluster") > 0.98);
}

#[test]
fn the_table_and_the_h5ad_hold_the_same_clusters() {
    let folder = Folder::with_cells();
    let printed = folder.run("cluster cells.h5ad --quiet");
    folder.run("cluster cells.h5ad -o out.h5ad");
    let stored: Vec<_> = folder
        .codes("out.h5ad", "qdiff_cluster")
        .iter()
        .map(|it| it.unwrap().to_string())
        .collect();

    assert_eq!(printed.column("cluster"), stored);
    assert_eq!(printed.column("cell"), folder.read("cells.h5ad").metadata.cell_names);
    assert_eq!((&*printed.summary, folder.agreement("out.h5ad", "qdiff_cluster")), ("", 1.0));
    assert_eq!(folder.read("out.h5ad").matrix, folder.read("cells.h5ad").matrix);
}

#[test]
fn each_edge_is_listed_once_and_threads_change_nothing() {
    let folder = Folder::with_cells();
    for method in ["denoised", "paper"] {
        let printed = folder.run(&format!("graph cells.h5ad --method {method} --threads 1"));
        assert_eq!(
            printed.table,
            folder.run(&format!("graph cells.h5ad --method {method} --threads 2")).table
        );
        let ends = printed.column("source").into_iter().zip(printed.column("target"));
        let directed: HashSet<_> = ends.flat_map(|(a, b)| [(a, b), (b, a)]).collect();
        assert_eq!(directed.len(), 2 * printed.column("weight").len());
    }
}

#[test]
fn a_stored_graph_is_reused_only_when_it_matches() {
    let folder = Folder::with_cells();
    folder.run("graph cells.h5ad -o stored.h5ad");
    let reused = folder.run("graph stored.h5ad");
    assert!(
        reused.summary.contains("Reused") && reused.table == folder.run("graph cells.h5ad").table
    );
    for change in [
        "--q 1.3",
        "--q auto",
        "--neighbors 9",
        "--seed 1",
        "--method paper",
        "--normalize-to median",
        "--scale log",
    ] {
        assert!(
            folder.run(&format!("cluster stored.h5ad {change}")).summary.contains("Built"),
            "{change}"
        );
    }
}

#[test]
fn renamed_results_coexist_with_their_settings() {
    let folder = Folder::with_cells();
    folder.run("graph cells.h5ad --method paper --key-added published -o cells.h5ad");
    folder.run("cluster cells.h5ad -o cells.h5ad");
    folder
        .run("cluster cells.h5ad --graph published --resolution 8 --key-added fine -o cells.h5ad");

    let stored = |path| folder.read("cells.h5ad").metadata.uns(path).unwrap();
    assert_eq!(stored("published/graph/settings/method"), Some("paper".into()));
    assert_eq!(stored("qdiff/graph/settings/method"), Some("denoised".into()));
    assert_eq!(stored("qdiff/cluster/format_version"), Some(Value::Integer(1)));
    assert_eq!(stored("qdiff/cluster_fine/settings/resolution"), Some(Value::Float(8.0)));
    assert!(
        folder.agreement("cells.h5ad", "qdiff_cluster") == 1.0
            && folder.agreement("cells.h5ad", "fine") < 0.5
    );
}

#[test]
fn empty_and_duplicate_cells_keep_their_rows() {
    let folder = Folder::new();
    folder.write("odd.csv", "cell,a,b,c\nx,0,0,0\n=y,1,2,0\nz,1,2,0\nz,0,0,0\nw,5,1,0\n");
    for method in ["denoised", "paper"] {
        let printed = folder.run(&format!("cluster odd.csv --method {method}"));
        assert_eq!(printed.table, "cell,cluster\nx,empty\n'=y,0\nz,0\nz,empty\nw,0\n");
        for fact in ["2 empty cells", "1 duplicate cell", "1 constant gene", "2 neighbours"] {
            assert!(printed.summary.contains(fact), "{}", printed.summary);
        }
    }
}

#[test]
fn mistakes_are_named_and_leave_no_file() {
    let folder = Folder::with_cells();
    folder.write("nan.csv", "cell,a,b\nx,1,inf\n");
    let mistakes = [
        ("nan.csv", "inf"),
        ("missing.h5ad", "missing.h5ad"),
        ("cells.h5ad --q 3", "1 to 2"),
        ("cells.h5ad --neighbors 0", "neighbours"),
        ("cells.h5ad --resolution nan", "resolution"),
        ("cells.h5ad --level 99", "level"),
        ("cells.h5ad --device cuda", "CUDA"),
        ("cells.h5ad --method paper --search landmark", "exact"),
        ("cells.h5ad --graph connectivities", "no graph"),
        ("cells.h5ad --graph connectivities --q 1.5", "cannot be used with"),
        ("cells.h5ad --key-added a/b", "cannot name"),
    ];
    for (arguments, cause) in mistakes {
        folder.refuses(&format!("cluster {arguments} -o out.h5ad"), cause);
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}
