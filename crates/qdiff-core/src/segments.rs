//! Flat arrays cut into consecutive segments by offsets, as the rows of a CSR matrix are.

/// Turns segment lengths into offsets, one more than there are segments.
pub(crate) fn offsets_of(lengths: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut end = 0;
    let ends = lengths.into_iter().map(|length| {
        end += length;
        end
    });
    std::iter::once(0).chain(ends).collect()
}

/// Cuts `items` at `offsets`, so that the segments can be filled in parallel.
pub(crate) fn split_mut<'a, T>(mut items: &'a mut [T], offsets: &[usize]) -> Vec<&'a mut [T]> {
    let take = |ends: &[usize]| {
        let (segment, rest) = std::mem::take(&mut items).split_at_mut(ends[1] - ends[0]);
        items = rest;
        segment
    };
    offsets.windows(2).map(take).collect()
}
