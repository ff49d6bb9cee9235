use std::fs;

use crate::support::{Folder, real};

fn report(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path(name).join("report.html")).unwrap()
}

#[test]
fn a_run_gives_what_the_commands_give() {
    let folder = Folder::with_cells();
    let set: Vec<_> = (0..60).map(|gene| format!("gene_{gene}")).collect();
    folder.write("sets.gmt", &format!("first\t\t{}\n", set.join("\t")));
    folder.run("run cells.h5ad --gene-sets sets.gmt --rank 4 -o out");
    for (table, command) in [
        ("clusters", "cluster cells.h5ad"),
        ("programs", "programs cells.h5ad --rank 4"),
        ("embedding", "embed cells.h5ad"),
        ("qc", "qc cells.h5ad"),
        ("markers", "markers out/result.h5ad --top 100"),
        ("enrichment", "enrich out/result.h5ad --gene-sets sets.gmt"),
    ] {
        let written = fs::read_to_string(folder.path(&format!("out/{table}.csv"))).unwrap();
        assert!(written == folder.run(command).table, "{table}");
    }
    assert!(folder.agreement("out/result.h5ad", "qdiff_cluster") > 0.95);
    let page = report(&folder, "out");
    assert!(["Markers", "program_3", "type_2", "q = 1.2"].iter().all(|it| page.contains(it)));
    assert!(!page.contains("Domains") && !page.contains("Skipped"));
    assert!(folder.run("run out/result.h5ad -o out").summary.contains("Reused"));
}

#[test]
fn a_tissue_also_gets_domains_and_spatial_genes_section_by_section() {
    let folder = Folder::new();
    for (name, seed) in [("a", 1), ("b", 2)] {
        folder.run(&format!("simulate tissue --cells 400 --genes 40 --raised-genes 8 --fold 4 --seed {seed} -o {name}.h5ad"));
    }
    let summary = folder.run("run a.h5ad b.h5ad -o out").summary;
    assert!(
        summary.contains("2 samples in 2 dimensions") && !summary.contains("Skipped domains"),
        "{summary}"
    );
    assert!(report(&folder, "out").contains("Voronoi"));
    assert_eq!(folder.codes("out/result.h5ad", "qdiff_domain").len(), 800);
    assert!(folder.path("out/spatial_genes.csv").exists());
}

#[test]
fn a_step_that_the_data_does_not_allow_is_skipped_and_said_to_be() {
    let folder = Folder::new();
    folder.write("scaled.csv", "cell,a,b\nx,-1.5,2\ny,1,-0.5\nz,1,0.5\n");
    assert!(folder.run("run scaled.csv --scale log -o out").summary.contains("Skipped programs"));
    assert!(report(&folder, "out").contains("Skipped programs"));
}

#[test]
fn names_stay_text() {
    let folder = Folder::new();
    let row = |cell: usize| {
        let counts = (0..4).map(|gene| {
            (1 + (cell * (gene + 3)) % 7 + 60 * usize::from(gene == cell % 2)).to_string()
        });
        format!("=cell{cell},{}\n", counts.collect::<Vec<_>>().join(","))
    };
    let each = |line: &dyn Fn(usize) -> String| (0..80).map(line).collect::<String>();
    folder.write("<i>.csv", &format!("cell,<script>,=1+1,c,d\n{}", each(&row)));
    folder.write(
        "obs.csv",
        &format!("cell,<img>\n{}", each(&|at| format!("=cell{at},<u>{}\n", at % 2))),
    );
    folder.run("run <i>.csv --obs obs.csv -o out");

    let page = report(&folder, "out");
    for markup in ["script", "img", "u", "i"] {
        assert!(
            !page.contains(&format!("<{markup}>")) && page.contains(&format!("&lt;{markup}&gt;")),
            "{markup}"
        );
    }
    for (table, name) in [("markers", "'=1+1"), ("program_genes", "'=1+1"), ("clusters", "'=cell0")]
    {
        let text = fs::read_to_string(folder.path(&format!("out/{table}.csv"))).unwrap();
        assert!(
            text.contains(name) && !text.split([',', '\n']).any(|it| it.starts_with('=')),
            "{table}"
        );
    }
    assert_eq!(folder.read("out/result.h5ad").metadata.gene_names[1], "=1+1");
}

#[test]
fn a_run_replaces_no_input() {
    let folder = Folder::with_cells();
    folder.write("clusters.csv", "cell,mine\ncell_0,a\n");
    folder.refuses("run cells.h5ad --obs clusters.csv -o .", "would be lost");
}

#[test]
fn info_describes_what_other_commands_refuse() {
    let folder = Folder::with_cells();
    let text = folder.run("info cells.h5ad").table;
    assert!(
        ["300 cells", "1,500 genes", "counts", "label: 3 labels"]
            .iter()
            .all(|it| text.contains(it)),
        "{text}"
    );
    folder.write("tpm.csv", "cell,a,b\n1x2,0.5,2\n");
    let text = folder.run("info tpm.csv").table;
    assert!(text.contains("--scale") && text.contains("2 dimensions"), "{text}");
}

#[test]
fn every_command_has_an_example_and_is_completed() {
    fn commands(folder: &Folder, parent: &str) -> Vec<String> {
        let help = folder.run(&format!("{parent} --help")).table;
        let Some((_, list)) = help.split_once("Commands:\n") else {
            assert!(
                help.contains("Example") && help.contains(&format!("qdiff{parent}")),
                "{parent}"
            );
            return vec![parent.into()];
        };
        let lines =
            list.lines().take_while(|it| !it.is_empty()).filter(|it| !it.starts_with("   "));
        let names = lines.filter_map(|it| it.split_whitespace().next()).filter(|&it| it != "help");
        names.flat_map(|name| commands(folder, &format!("{parent} {name}"))).collect()
    }
    let folder = Folder::new();
    let (all, script) = (commands(&folder, ""), folder.run("completions bash").table);
    assert!(
        all.len() > 15
            && all.iter().flat_map(|it| it.split_whitespace()).all(|it| script.contains(it))
    );
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn every_sample_is_described_and_is_run_or_refused_with_its_cause() {
    let folder = Folder::new();
    let refused = [("v0.11.4", "no expression matrix"), ("v0.5.0", "--scale")];
    for entry in
        fs::read_dir(real("formats")).unwrap().chain(fs::read_dir(real("spatial")).unwrap())
    {
        let path = entry.unwrap().path();
        let run = |command| folder.command(command).arg(&path).output().unwrap();
        assert!(run("info").status.success(), "{path:?}");
        let is_small = !path.starts_with(real("spatial")) || path.ends_with("visium_tiny");
        let output = run(if is_small { "run -o out" } else { "qc" });
        let message = String::from_utf8(output.stderr).unwrap();
        match refused.iter().find(|it| path.to_string_lossy().contains(it.0)) {
            Some((_, cause)) => {
                assert!(!output.status.success() && message.contains(cause), "{path:?}: {message}");
            }
            None => assert!(output.status.success(), "{path:?}: {message}"),
        }
    }
}
