//! Selecting the rows of a table by the value of a column.

use std::cmp::Ordering;

use qdiff_io::{Sheet, SheetColumn};

use super::{report::quoted, variable::find_level};
use crate::{Error, Result};

/// Each operator, and the orders of a value against the operand that satisfy it. Longer ones first.
const OPERATORS: [(&str, &[Ordering]); 7] = [
    ("==", &[Ordering::Equal]),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("=", &[Ordering::Equal]),
    ("<", &[Ordering::Less]),
    (">", &[Ordering::Greater]),
];

/// Whether each row meets a condition such as `age>=60`, or `None` where its value is missing.
pub(super) fn evaluate(condition: &str, sheet: &Sheet) -> Result<Vec<Option<bool>>> {
    // A heading may hold an operator itself, as `age>60` does.
    let splits = condition.char_indices().filter_map(|(at, _)| {
        let (sign, orders) = OPERATORS.iter().find(|it| condition[at..].starts_with(it.0))?;
        Some((condition[..at].trim(), *sign, *orders, condition[at + sign.len()..].trim()))
    });
    let is_column = |name: &str| sheet.headings().iter().any(|heading| heading == name);
    let split =
        splits.clone().filter(|it| is_column(it.0)).last().or_else(|| splits.clone().next());
    let Some((name, sign, orders, operand)) = split else {
        let expected = "a column, one of = != < <= > >=, and a value";
        return Err(Error::Data(format!("{condition:?} is no condition; expected {expected}")));
    };
    let (column, operand) = (sheet.column(name)?, operand.trim_matches(['"', '\'']));
    if !sign.contains(['<', '>']) {
        let wanted = orders.contains(&Ordering::Equal);
        return Ok(among(column, operand)?.into_iter().map(|it| Some(it? == wanted)).collect());
    }
    let limit = operand.parse::<f64>().ok().filter(|it| !it.is_nan()).ok_or_else(|| {
        Error::Data(format!("{condition:?} compares with {}; expected a number", quoted([operand])))
    })?;
    let meets = |value: f64| Some(orders.contains(&value.partial_cmp(&limit)?));
    Ok(column.numbers()?.into_iter().map(meets).collect())
}

/// Whether each row has that value, or one of those that it lists with commas.
///
/// A value that no row has is refused, since a misspelt one would exclude nobody.
pub(super) fn among(column: SheetColumn<'_>, values: &str) -> Result<Vec<Option<bool>>> {
    let (codes, levels) = column.labels();
    let find = |value: &str| find_level(column.heading(), &levels, value.trim());
    let chosen: Vec<u32> = match find(values) {
        Ok(code) => vec![code],
        Err(_) => values.split(',').map(find).collect::<Result<_>>()?,
    };
    Ok(codes.into_iter().map(|code| Some(chosen.contains(&code?))).collect())
}
