//! Order statistics.

/// The quantile with linear interpolation, as `NumPy` defines it, or `None` of no values.
pub(crate) fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let position = share * values.len().checked_sub(1)? as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
    Some(low + position.fract() * (high - low))
}
