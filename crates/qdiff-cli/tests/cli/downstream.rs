//! Markers, programs, the embedding, enrichment and projection.

use std::fs;

use crate::support::{Folder, real};

fn numbers(column: Vec<&str>) -> Vec<f64> {
    column.into_iter().map(|it| it.parse().unwrap()).collect()
}

#[test]
fn a_types_markers_are_enriched_in_one_program() {
    let folder = Folder::with_cells();
    let markers = folder.run("markers cells.h5ad --by label --between type_1 type_0 --top 30");
    assert!(markers.table.starts_with("group,gene,statistic,p_value,fdr,"));
    assert!(numbers(markers.column("log2_fold_change")).iter().all(|&it| it > 0.0));
    let genes = markers.column("gene");
    folder.write(
        "sets.gmt",
        &format!("planted\t\t{}\nother\t\tgene_1\tgene_2\tgene_3\n", genes.join("\t")),
    );
    folder.write("list.txt", &format!("{}\nunknown\n", genes[..10].join("\n")));

    folder.run("programs cells.h5ad --rank 3 -o fitted.h5ad --top-genes top.csv");
    let found = folder.run("enrich fitted.h5ad --gene-sets sets.gmt");
    assert_eq!(found.column("program").len(), 6);
    assert_eq!(numbers(found.column("fdr")).iter().filter(|&&it| it < 1e-10).count(), 1);
    assert_eq!(fs::read_to_string(folder.path("top.csv")).unwrap().lines().count(), 151);

    let listed = folder.run("enrich cells.h5ad --gene-sets sets.gmt --genes list.txt");
    assert!(
        listed.column("gene_set")[0] == "planted"
            && listed.summary.contains("not measured: unknown")
    );
    assert!(
        folder.run("enrich cells.h5ad --gene-sets sets.gmt").summary.contains("Fitted 16 programs")
    );
}

#[test]
fn one_graph_serves_every_step() {
    let folder = Folder::with_cells();
    folder.run("cluster cells.h5ad -o cells.h5ad");
    for step in ["programs", "embed"] {
        assert!(folder.run(&format!("{step} cells.h5ad -o cells.h5ad")).summary.contains("Reused"));
        assert!(folder.run(&format!("{step} cells.h5ad --graph qdiff")).summary.contains("Took"));
    }
    let tested = folder.run("markers cells.h5ad --programs --test emd --overlap overlap.csv");
    assert_eq!(tested.column("program").len(), 3 * 16);
    assert!(numbers(tested.column("p_value")).iter().all(|&it| it > 0.0));
    assert!(
        fs::read_to_string(folder.path("overlap.csv"))
            .unwrap()
            .starts_with("first,second,jaccard\n0,1,")
    );
}

#[test]
fn projecting_the_fitted_cells_returns_their_usages() {
    let folder = Folder::with_cells();
    let fitted = folder.run("programs cells.h5ad --rank 3 --lambda 0");
    folder.run("programs cells.h5ad --rank 3 --lambda 0 -o fitted.h5ad");
    folder.run("embed fitted.h5ad --dimensions 3 -o fitted.h5ad");
    let scores = folder.run("project fitted.h5ad cells.h5ad");
    assert!(
        scores
            .table
            .starts_with("sample,program_0,program_1,program_2,qphate_0,qphate_1,qphate_2\n")
    );
    for (found, wanted) in
        numbers(scores.column("program_1")).into_iter().zip(numbers(fitted.column("program_1")))
    {
        assert!((found - wanted).abs() < 0.5, "{found} for {wanted}");
    }

    folder.write("few.csv", "sample,gene_1,gene_2\na,1,2\n");
    let withheld = folder.run("project fitted.h5ad few.csv --onto programs --baseline shared");
    assert!(withheld.table.ends_with("\na,,,\n") && withheld.summary.contains("withheld"));
}

#[test]
fn the_branches_of_a_tree_have_markers() {
    let folder = Folder::new();
    folder.run("simulate tree --cells 900 --genes 2000 -o tree.h5ad");
    folder.run("embed tree.h5ad --branches -o tree.h5ad");
    assert!(folder.agreement("tree.h5ad", "qdiff_branch") > 0.8);
    let markers = folder.run("markers tree.h5ad --by qdiff_branch --between 1 2 --top 5");
    assert_eq!(numbers(markers.column("fdr")).iter().filter(|&&it| it < 1e-10).count(), 5);
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::new();
    folder.run("simulate cells --cells 300 --genes 50 --continuum -o cells.h5ad");
    folder.write("signed.csv", "cell,a,b\nx,-1,2\ny,3,1\n");
    folder.refuses("markers cells.h5ad --by position", "column of labels");
    folder.refuses("markers cells.h5ad --by label --between type_0 T", "it holds type_0");
    folder.refuses("markers cells.h5ad --by label --programs", "X_qnmf");
    folder.refuses("programs cells.h5ad --rank 51", "rank");
    folder.refuses("programs signed.csv --scale log", "-1");
    folder.refuses("project cells.h5ad cells.h5ad", "nothing to project onto");
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn an_interferon_program_differs_between_conditions_and_reaches_microarrays() {
    let folder = Folder::new();
    let files = [
        "cells/kang_ifnb.h5ad",
        "gene-sets/hallmark.gmt",
        "survival/crc_gse17536_expression.csv.gz",
    ];
    for (file, name) in files.into_iter().zip(["kang.h5ad", "hallmark.gmt", "arrays.csv.gz"]) {
        fs::write(folder.path(name), fs::read(real(file)).unwrap()).unwrap();
    }
    folder.run("programs kang.h5ad -o kang.h5ad");
    let found = folder.run("enrich kang.h5ad --gene-sets hallmark.gmt");
    let fdrs = numbers(found.column("fdr"));
    let best = (0..fdrs.len()).min_by(|&a, &b| fdrs[a].total_cmp(&fdrs[b])).unwrap();
    assert!(found.column("gene_set")[best].contains("INTERFERON") && fdrs[best] < 1e-30);

    let tested =
        folder.run("markers kang.h5ad --programs --by condition --between STIM CTRL --top 2");
    assert!(tested.column("program").contains(&found.column("program")[best]));
    let scores = folder.run("project kang.h5ad arrays.csv.gz --scale log");
    assert!(numbers(scores.column("program_0")).len() == 177 && scores.summary.contains("cohort"));
}
