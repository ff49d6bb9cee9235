//! Round numbers along an axis.

use crate::viewport::Extent;

/// Round values within the range, with their labels; or its ends, if it holds none.
pub(crate) fn ticks(extent @ Extent { low, high }: Extent) -> Vec<(f64, String)> {
    const MOST_TICKS: u8 = 7;
    let rough = extent.radius() / 3.0;
    let largest = low.abs().max(high.abs());
    if rough <= (largest * 1e-12).max(1e-300) {
        let ends = if low == high { vec![low] } else { vec![low, high] };
        return ends.into_iter().map(|end| (end, format!("{end:?}"))).collect();
    }
    let power = 10_f64.powf(rough.log10().floor());
    let multiple = [1.0, 2.0, 5.0].into_iter().find(|it| it * power >= rough).unwrap_or(10.0);
    let step = multiple * power;
    let magnitude = |number: f64| (number.log10() + 1e-9).floor();
    let label = |value: f64| {
        if (1e-3..1e6).contains(&largest) {
            format!("{value:.*}", (-magnitude(step)) as usize)
        } else {
            format!("{value:.*e}", (magnitude(largest) - magnitude(step)) as usize)
        }
    };
    let values = (0..MOST_TICKS).map(|tick| ((low / step).ceil() + f64::from(tick)) * step);
    values.filter(|value| value - high <= step * 1e-9).map(|it| (it, label(it))).collect()
}
