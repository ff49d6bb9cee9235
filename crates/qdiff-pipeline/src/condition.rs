//! Selecting cells or patients by the value of a column.

use std::cmp::Ordering;

use qdiff_io::{Metadata, Sheet};

use crate::{Error, Result, columns::Labels, words::quoted};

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

/// A table that conditions can be put to.
pub(crate) trait Columns {
    fn has(&self, name: &str) -> bool;
    fn labels(&self, name: &str) -> Result<Labels>;
    fn numbers(&self, name: &str) -> Result<Vec<f64>>;
}

impl Columns for Sheet {
    fn has(&self, name: &str) -> bool {
        self.headings().iter().any(|heading| heading.eq_ignore_ascii_case(name))
    }

    fn labels(&self, name: &str) -> Result<Labels> {
        Ok(self.column(name)?.labels())
    }

    fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        Ok(self.column(name)?.numbers()?)
    }
}

impl Columns for Metadata {
    fn has(&self, name: &str) -> bool {
        self.column(name).is_ok()
    }

    fn labels(&self, name: &str) -> Result<Labels> {
        Ok(self.column(name)?.to_categorical())
    }

    /// Labels count too if they are numbers, as those of clusters and time points are.
    fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        let column = self.column(name)?;
        if let Some(numbers) = column.to_numbers() {
            return Ok(numbers);
        }
        let (codes, levels) = column.to_categorical();
        let refuse = |it| Error::Data(format!("{name:?} holds {it:?}; expected numbers"));
        let parsed = levels.iter().map(|it| it.parse().map_err(|_| refuse(it)));
        let levels: Vec<f64> = parsed.collect::<Result<_>>()?;
        Ok(codes.into_iter().map(|code| code.map_or(f64::NAN, |it| levels[it as usize])).collect())
    }
}

/// Whether each row meets a condition such as `age>=60`, or `None` where its value is missing.
pub(crate) fn evaluate(condition: &str, table: &impl Columns) -> Result<Vec<Option<bool>>> {
    // A heading may hold an operator itself, as `age>60` does.
    let splits = condition.char_indices().filter_map(|(at, _)| {
        let (sign, orders) = OPERATORS.iter().find(|it| condition[at..].starts_with(it.0))?;
        Some((condition[..at].trim(), *sign, *orders, condition[at + sign.len()..].trim()))
    });
    let split = splits.clone().rfind(|it| table.has(it.0)).or_else(|| splits.clone().next());
    let Some((name, sign, orders, operand)) = split else {
        let expected = "a column, one of = != < <= > >=, and a value";
        return Err(Error::Data(format!("{condition:?} is no condition; expected {expected}")));
    };
    let operand = operand.trim_matches(['"', '\'']);
    if !sign.contains(['<', '>']) {
        let (wanted, found) = (orders.contains(&Ordering::Equal), table.labels(name)?);
        return Ok(among(name, &found, operand)?.iter().map(|&it| Some(it? == wanted)).collect());
    }
    let limit = operand.parse::<f64>().ok().filter(|it| !it.is_nan()).ok_or_else(|| {
        Error::Data(format!("{condition:?} compares with {}; expected a number", quoted([operand])))
    })?;
    let meets = |value: f64| Some(orders.contains(&value.partial_cmp(&limit)?));
    Ok(table.numbers(name)?.into_iter().map(meets).collect())
}

/// Whether each row has that value, or one of those that it lists with commas.
///
/// A value that no row has is refused, since a misspelt one would exclude nobody.
pub(crate) fn among(name: &str, labels: &Labels, values: &str) -> Result<Vec<Option<bool>>> {
    let find = |value: &str| find_level(name, &labels.1, value.trim());
    let chosen: Vec<u32> = match find(values) {
        Ok(code) => vec![code],
        Err(_) => values.split(',').map(find).collect::<Result<_>>()?,
    };
    Ok(labels.0.iter().map(|&code| Some(chosen.contains(&code?))).collect())
}

/// The position of a level. Numbers match however they are written.
pub(crate) fn find_level(name: &str, levels: &[String], level: &str) -> Result<u32> {
    let number = level.parse::<f64>().ok();
    let by_number = || levels.iter().position(|it| number.is_some() && it.parse().ok() == number);
    let found = levels.iter().position(|it| it == level).or_else(by_number);
    found.map(|at| at as u32).ok_or_else(|| {
        Error::Data(format!("no row has {level:?} in {name:?}; it holds {}", quoted(levels)))
    })
}
