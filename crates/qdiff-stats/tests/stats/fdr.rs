//! The Benjamini-Hochberg adjustment.

use approx::assert_relative_eq;
use proptest::{collection::vec, prelude::*};
use qdiff_stats::{benjamini_hochberg, benjamini_hochberg_log};

use crate::support::*;

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn each_rate_is_the_least_at_which_the_test_is_a_discovery(
        p_values in vec(prop_oneof![Just(0.0), Just(0.04), Just(1.0), 0.0..1.0], 0..30),
    ) {
        let logs: Vec<_> = p_values.iter().map(|&p| f64::ln(p)).collect();
        let (rates, log_rates) = (benjamini_hochberg(&p_values)?, benjamini_hochberg_log(&logs)?);
        for (at, &p) in p_values.iter().enumerate() {
            let cuts = p_values.iter().filter(|&&cut| cut >= p);
            let least = cuts.map(|&cut| cut / share_at_most(&p_values, cut)).fold(1.0, f64::min);
            assert_relative_eq!(rates[at], least, max_relative = 1e-14);
            assert_relative_eq!(log_rates[at].exp(), least, max_relative = 1e-13);
        }
    }
}

#[test]
fn values_out_of_range_are_named() {
    assert_refused(benjamini_hochberg(&[0.5, f64::NAN]), "test 1 has the value NaN");
    assert_refused(benjamini_hochberg(&[-0.1]), "from 0 to 1");
    assert_refused(benjamini_hochberg_log(&[0.5]), "0 or less");
}
