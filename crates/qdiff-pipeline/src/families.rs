//! Telling genes by their names.

/// As `MT-CO1` in people and `mt-Co1` in mice, also after R's `make.names` or a genome's prefix.
pub(crate) fn is_mitochondrial(gene: &str) -> bool {
    let symbol = symbol(gene);
    ["MT-", "MT.", "MT:"].iter().any(|start| symbol.starts_with(start))
}

/// The proteins of the cytosolic ribosome, such as `RPS4X` and `RPLP0`, but not the kinase `RPS6KA1`.
fn is_ribosomal(gene: &str) -> bool {
    let symbol = symbol(gene);
    let Some(rest) = symbol.strip_prefix("RPS").or_else(|| symbol.strip_prefix("RPL")) else {
        return ["FAU", "UBA52"].contains(&&*symbol);
    };
    let number = rest.strip_prefix('P').unwrap_or(rest);
    let suffix = number.trim_start_matches(|it: char| it.is_ascii_digit());
    rest == "A"
        || suffix.len() < number.len() && ["", "A", "L", "AL", "X", "Y1", "Y2"].contains(&suffix)
}

/// The family that has most of the weight of these genes, if any has.
pub(crate) fn dominant_family(genes: &[(u32, f32)], names: &[String]) -> Option<&'static str> {
    let weight = |is_member: fn(&str) -> bool| -> f32 {
        genes.iter().filter(|it| is_member(&names[it.0 as usize])).map(|it| it.1).sum()
    };
    let (ribosomal, mitochondrial) = (weight(is_ribosomal), weight(is_mitochondrial));
    let family = if ribosomal > mitochondrial { "ribosomal" } else { "mitochondrial" };
    (2.0 * (ribosomal + mitochondrial) > weight(|_| true)).then_some(family)
}

fn symbol(gene: &str) -> String {
    gene.rsplit('_').next().unwrap_or(gene).to_ascii_uppercase()
}

/// Whether a name fits a pattern in which `*` stands for any text, in any letter case.
pub(crate) fn matches_pattern(pattern: &str, name: &str) -> bool {
    if pattern.contains('*') {
        wildmatch::WildMatch::new_case_insensitive(pattern).matches(name)
    } else {
        pattern.eq_ignore_ascii_case(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn look_alikes_are_not_in_the_families() {
        assert!(["MT-CO1", "mt-Nd1", "MT.CYB", "GRCh38_MT-ND4"].into_iter().all(is_mitochondrial));
        assert!(!["MT1A", "MTOR", "MT2", ""].into_iter().any(is_mitochondrial));
        assert!(["RPS4X", "Rpl13a", "RPLP0", "RPSA", "RPL36AL"].into_iter().all(is_ribosomal));
        assert!(
            !["RPS6KA1", "RPS19BP1", "MRPL3", "RPL", "RP11-34P13.7"].into_iter().any(is_ribosomal)
        );
    }
}
