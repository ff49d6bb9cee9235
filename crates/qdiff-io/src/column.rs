use std::collections::HashMap;

/// One value per cell or per gene: a column of `obs` or `var`.
///
/// A stored column with missing values becomes [`Float`](Self::Float) if it is numeric, and
/// [`Categorical`](Self::Categorical) otherwise.
#[derive(Debug, Clone, PartialEq)]
pub enum Column {
    /// Labels from a fixed set.
    Categorical {
        /// Each row's position in `categories`, or `None` where the label is missing.
        codes: Vec<Option<u32>>,
        /// The distinct labels.
        categories: Vec<String>,
    },
    /// Free text.
    Text(Vec<String>),
    /// Whole numbers.
    Integer(Vec<i64>),
    /// Real numbers; NaN is missing.
    Float(Vec<f64>),
    /// Flags.
    Bool(Vec<bool>),
}

impl Column {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Categorical { codes, .. } => codes.len(),
            Self::Text(values) => values.len(),
            Self::Integer(values) => values.len(),
            Self::Float(values) => values.len(),
            Self::Bool(values) => values.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The column as `(codes, categories)`, the fields of [`Categorical`](Self::Categorical).
    ///
    /// The categories of any other kind of column are its distinct values, ascending.
    ///
    /// ```
    /// use qdiff_io::Column;
    ///
    /// let (codes, categories) = Column::Float(vec![10.0, f64::NAN, 2.5, 10.0]).to_categorical();
    /// assert_eq!(codes, [Some(1), None, Some(0), Some(1)]);
    /// assert_eq!(categories, ["2.5", "10"]);
    /// ```
    pub fn to_categorical(&self) -> (Vec<Option<u32>>, Vec<String>) {
        self.to_categorical_where(|_| true)
    }

    /// As [`to_categorical`](Self::to_categorical), with only the `present` rows counted.
    pub(crate) fn to_categorical_where(
        &self,
        present: impl Fn(usize) -> bool,
    ) -> (Vec<Option<u32>>, Vec<String>) {
        match self {
            Self::Categorical { codes, categories } => (codes.clone(), categories.clone()),
            Self::Text(values) => encode(values, present, String::clone),
            Self::Integer(values) => encode(values, present, i64::to_string),
            Self::Bool(values) => encode(values, present, |&flag| python_bool(flag)),
            // Adding zero turns -0 into 0, so that the two share a label.
            Self::Float(values) => encode(values, present, |value| (value + 0.0).to_string()),
        }
    }

    /// The given rows, with a missing value for `None`. As on reading, a column that cannot hold
    /// one changes its kind.
    ///
    /// # Panics
    /// If a row is out of range.
    #[must_use]
    pub fn take(&self, rows: impl IntoIterator<Item = Option<usize>>) -> Self {
        fn pick<T: Clone>(values: &[T], rows: &[Option<usize>]) -> Option<Vec<T>> {
            rows.iter().map(|row| row.map(|row| values[row].clone())).collect()
        }
        let rows: Vec<_> = rows.into_iter().collect();
        let complete = match self {
            Self::Text(values) => pick(values, &rows).map(Self::Text),
            Self::Integer(values) => pick(values, &rows).map(Self::Integer),
            Self::Bool(values) => pick(values, &rows).map(Self::Bool),
            Self::Float(_) | Self::Categorical { .. } => None,
        };
        complete.unwrap_or_else(|| {
            if let Some(numbers) = self.to_numbers() {
                return Self::Float(
                    rows.iter().map(|it| it.map_or(f64::NAN, |it| numbers[it])).collect(),
                );
            }
            let (codes, categories) = self.to_categorical();
            Self::Categorical { codes: rows.iter().map(|&row| codes[row?]).collect(), categories }
        })
    }

    /// The values of a column of numbers, with NaN where one is missing.
    pub fn to_numbers(&self) -> Option<Vec<f64>> {
        match self {
            Self::Float(values) => Some(values.clone()),
            Self::Integer(values) => Some(values.iter().map(|&value| value as f64).collect()),
            _ => None,
        }
    }

    /// One row, with this label.
    pub(crate) fn label(label: &str) -> Self {
        Self::Categorical { codes: vec![Some(0)], categories: vec![label.into()] }
    }

    /// One column after the other: numbers if all are, and otherwise labels.
    pub(crate) fn concat(parts: &[Self]) -> Self {
        let integers = |it: &Self| if let Self::Integer(it) = it { Some(it.clone()) } else { None };
        let flags = |it: &Self| if let Self::Bool(it) = it { Some(it.clone()) } else { None };
        if let Some(values) = parts.iter().map(integers).collect::<Option<Vec<_>>>() {
            return Self::Integer(values.concat());
        } else if let Some(values) = parts.iter().map(flags).collect::<Option<Vec<_>>>() {
            return Self::Bool(values.concat());
        } else if let Some(values) = parts.iter().map(Self::to_numbers).collect::<Option<Vec<_>>>()
        {
            return Self::Float(values.concat());
        }
        let (mut codes, mut categories, mut known) = (Vec::new(), Vec::new(), HashMap::new());
        for (own_codes, labels) in parts.iter().map(Self::to_categorical) {
            codes.extend(own_codes.into_iter().map(|code| {
                let label = &labels[code? as usize];
                Some(known.get(label).copied().unwrap_or_else(|| {
                    known.insert(label.clone(), categories.len() as u32);
                    categories.push(label.clone());
                    categories.len() as u32 - 1
                }))
            }));
        }
        Self::Categorical { codes, categories }
    }

    /// Each row as text, empty where it is missing.
    pub(crate) fn into_texts(self) -> Vec<String> {
        if let Self::Text(texts) = self {
            return texts;
        }
        let (codes, categories) = self.to_categorical();
        let label = |code: u32| categories[code as usize].clone();
        codes.into_iter().map(|code| code.map_or_else(String::new, label)).collect()
    }
}

fn python_bool(flag: bool) -> String {
    if flag { "True" } else { "False" }.into()
}

fn encode<T: PartialOrd>(
    values: &[T],
    present: impl Fn(usize) -> bool,
    label: impl Fn(&T) -> String,
) -> (Vec<Option<u32>>, Vec<String>) {
    let is_ordered = |value: &T| value.partial_cmp(value).is_some();
    let mut rows_by_label: HashMap<String, Vec<usize>> = HashMap::new();
    for row in (0..values.len()).filter(|&row| present(row) && is_ordered(&values[row])) {
        rows_by_label.entry(label(&values[row])).or_default().push(row);
    }
    let mut groups: Vec<_> = rows_by_label.into_iter().collect();
    groups.sort_by(|(_, a), (_, b)| {
        values[a[0]].partial_cmp(&values[b[0]]).unwrap_or(std::cmp::Ordering::Equal)
    });
    let mut codes = vec![None; values.len()];
    for (code, (_, rows)) in (0..).zip(&groups) {
        for &row in rows {
            codes[row] = Some(code);
        }
    }
    (codes, groups.into_iter().map(|(label, _)| label).collect())
}
