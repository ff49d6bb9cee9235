//! Commands that are split, and merged again.

use std::fs;

use crate::support::Folder;

fn split(folder: &Folder, command: &str, stem: &str, count: usize) -> String {
    let shard = |number: usize| {
        folder.run(&format!("{command} --shard {number}/{count} -o {stem}{number}.h5ad"));
        format!("{stem}{number}.h5ad")
    };
    (1..=count).rev().map(shard).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_merged_result_is_the_unsplit_one() {
    let folder = Folder::new();
    folder.run("simulate cells --cells 2200 --genes 1000 --genes-per-cell 150 -o cells.h5ad");
    folder.run("simulate cells --cells 10000 --genes 200 --genes-per-cell 40 -o many.h5ad");
    folder.run("simulate tissue --cells 300 --genes 40 --fold 4 -o tissue.h5ad");
    for command in [
        "graph cells.h5ad --method paper --neighbors 8",
        "graph many.h5ad --landmarks 100 --seed 5",
        "spatial-genes tissue.h5ad --seed 3",
    ] {
        let merged = folder.run(&format!("merge {}", split(&folder, command, "part", 3)));
        assert!(merged.table == folder.run(command).table, "{command}");
    }
}

#[test]
fn a_merged_graph_is_reused_like_any_other() {
    let folder = Folder::with_cells();
    let shards = split(&folder, "graph cells.h5ad --method paper", "part", 2);
    folder.run(&format!("merge {shards} -o cells.h5ad"));
    assert!(folder.run("cluster cells.h5ad --method paper").summary.contains("Reused"));
}

#[test]
fn a_shard_that_does_not_belong_is_refused() {
    let folder = Folder::with_cells();
    split(&folder, "graph cells.h5ad --method paper", "a", 3);
    split(&folder, "graph cells.h5ad --method paper", "b", 2);
    split(&folder, "graph cells.h5ad --method paper --q 1.5", "c", 2);
    folder.refuses("merge a1.h5ad a3.h5ad", "2/3 is missing");
    folder.refuses("merge a1.h5ad a2.h5ad a2.h5ad a3.h5ad", "2/3 is repeated");
    folder.refuses("merge a1.h5ad b2.h5ad a3.h5ad", "different splits");
    folder.refuses("merge b1.h5ad c2.h5ad", "other settings");
    folder.refuses("merge b1.h5ad cells.h5ad", "is no shard");
    folder.refuses("merge b1.h5ad b2.h5ad -o b1.h5ad", "would be lost");
    folder.refuses("graph cells.h5ad --shard 1/2 -o cells.h5ad", "would be lost");
    folder.refuses("graph cells.h5ad --shard 0/2 -o d.h5ad", "from 1 to N");

    let mut bytes = fs::read(folder.path("c1.h5ad")).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(folder.path("c1.h5ad"), bytes).unwrap();
    folder.refuses("merge c1.h5ad c2.h5ad", "damaged");

    folder.run("simulate cells --cells 300 --genes 1500 --seed 1 -o cells.h5ad");
    folder.refuses("merge b1.h5ad b2.h5ad", "other data");
}
