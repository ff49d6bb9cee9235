//! What is built above the back end comes out the same.

use std::{env, path::Path};

use qdiff_core::{Expression, Kernel, Normalization, Search};

use crate::{
    agreement::compare_graphs,
    support::{all_cards, first_card, simulate},
};

#[test]
fn the_papers_graph() {
    compare_graphs(&first_card(), &Kernel::paper(), &simulate(260, 5000, 500.0)).unwrap();
}

#[test]
fn a_small_panel_whose_rows_are_long() {
    let cells = simulate(300, 30, 22.0);
    compare_graphs(&all_cards(), &Kernel::paper(), &cells).unwrap();
    compare_graphs(&all_cards(), &Kernel::paper().q(1.0).max_entries(70), &cells).unwrap();
}

#[test]
fn the_default_graph_from_landmarks() {
    let kernel = Kernel::default().search(Search::Landmark).landmarks(100);
    compare_graphs(&all_cards(), &kernel, &simulate(300, 1500, 150.0)).unwrap();
}

#[test]
fn dense_affinities_between_two_sets() {
    let (from, to) = (simulate(33, 700, 90.0), simulate(129, 700, 120.0));
    let [gpu, cpu] = [Kernel::paper().backend(all_cards()), Kernel::paper()]
        .map(|kernel| kernel.affinities_between(&from, &to).unwrap());
    assert!((gpu - cpu).iter().all(|gap| gap.abs() <= 1e-3));
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn real_cells() {
    let folder = env::var_os("QDIFF_DATA").expect("QDIFF_DATA names the folder of real data");
    for name in ["hsmm_fpkm", "kang_ifnb"] {
        let file = Path::new(&folder).join(format!("cells/{name}.h5ad"));
        let settings = qdiff_io::ReadSettings::default().scale(qdiff_io::Scale::Counts);
        let counts = qdiff_io::read(file, &settings).unwrap().matrix;
        let cells = Expression::from_counts(counts, Normalization::default()).unwrap();
        let gap = compare_graphs(&first_card(), &Kernel::paper(), &cells).unwrap();
        println!("{name}: weights differ by at most {gap:.1e}");
    }
}
