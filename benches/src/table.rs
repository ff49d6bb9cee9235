//! Markdown tables, printed a row at a time.

pub(crate) fn header(title: &str, columns: &[&str]) {
    println!("\n{title}\n");
    row(columns);
    println!("|{}", "---|".repeat(columns.len()));
}

pub(crate) fn row(cells: &[impl AsRef<str>]) {
    println!("| {} |", cells.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(" | "));
}

/// Three significant digits.
pub(crate) fn seconds(seconds: f64) -> String {
    let decimals = (2.0 - seconds.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{seconds:.decimals$} s")
}

pub(crate) fn ratio(peer: f64, ours: f64) -> String {
    format!("{:.1}x", peer / ours)
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (count, sum) =
        values.into_iter().fold((0.0, 0.0), |(count, sum), it| (count + 1.0, sum + it));
    sum / count
}
