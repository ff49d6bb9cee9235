//! Nothing to do, and things that cannot be done.

use ndarray::Array2;
use qdiff_core::{Backend, Cells, Error, Kernel, Metric, Monitor};
use qdiff_cuda::Cuda;

use crate::support::{all_cards, check, from_rows, simulate};

#[test]
fn no_cells_no_genes_and_no_values() {
    for shape in [(0, 0), (0, 5), (1, 5), (4, 0), (4, 5)] {
        let cells = from_rows(&Array2::zeros(shape));
        check(&all_cards(), &cells, (1.2, 1.0), 2);
        check(&all_cards(), &cells, (1.0, 1e-320), 2);
        let graph = Kernel::default().backend(all_cards()).graph(&cells).unwrap();
        assert_eq!(graph.affinities.edges().count(), 0);
    }
}

#[test]
fn bad_queries_are_errors() {
    let (expression, silent) = (from_rows(&Array2::eye(3)), &Monitor::default());
    let prepare = |phi| all_cards().prepare(&Cells::from(&expression), Metric::new(1.2, phi)?);
    assert!(matches!(prepare(1e-20), Err(Error::Setting { name: "the inner bandwidth", .. })));

    let prepared = prepare(1.0).unwrap();
    assert_eq!(prepared.block(&[], &[1, 2], silent).unwrap().dim(), (0, 2));
    assert!(matches!(prepared.block(&[0], &[3], silent), Err(Error::OutOfRange { index: 3, .. })));
    assert!(matches!(prepared.pairs(&[(7, 0)], silent), Err(Error::OutOfRange { index: 7, .. })));
    assert!(matches!(prepared.nearest(1, Some(&[0.0]), silent), Err(Error::Mismatch { .. })));
}

#[test]
fn too_little_memory_is_an_error_that_names_the_job() {
    let cells = simulate(300, 2000, 900.0);
    let refused =
        |memory| match Kernel::paper().backend(all_cards().memory_limit(memory)).graph(&cells) {
            Err(Error::DeviceMemory { job, needed, available, .. }) if needed > available => job,
            other => panic!("{:?}", other.err()),
        };
    assert_eq!(refused(0), "comparing two cells");
    assert_eq!(refused(30_000), "comparing two cells");
    assert_eq!(refused(200_000), "the search for neighbours");
}

#[test]
fn cards_must_exist_and_differ() {
    assert!(Cuda::with_cards(&[999]).unwrap_err().to_string().contains("no CUDA device 999"));
    assert!(matches!(Cuda::with_cards(&[]), Err(Error::Unsupported(_))));
    assert!(matches!(Cuda::with_cards(&[0, 0]), Err(Error::Unsupported(_))));
}
