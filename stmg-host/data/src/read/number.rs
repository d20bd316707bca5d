//! Numbers with a decimal point or a decimal comma, and with or without groups of thousands.

/// Separators of thousands that are never a decimal mark.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// What loggers and spreadsheets write where they have no value.
const MISSING: [&str; 6] = ["", "nan", "na", "n/a", "null", "ovf"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    pub fn parse(self, cell: &str) -> Option<f64> {
        if self == Self::Point
            && let Ok(number) = cell.parse()
        {
            return Some(number);
        }
        if !cell.ends_with(|c: char| c.is_ascii_digit() || c == ',') {
            return cell.parse().ok().filter(|number: &f64| !number.is_finite());
        }
        let (mark, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let cell = cell.replace('−', "-");
        let (whole, fraction) = cell.split_at(cell.find(mark).unwrap_or(cell.len()));
        let groups: Vec<_> = whole.split(|c| c == grouping || SPACERS.contains(&c)).collect();
        if let [first, rest @ ..] = &groups[..]
            && !rest.is_empty()
        {
            let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
            let first = first.trim_start_matches(['-', '+']);
            let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
            if !leads || !rest.iter().all(|group| group.len() == 3 && digits(group)) {
                return None;
            }
        }
        (groups.concat() + &fraction.replacen(mark, ".", 1)).parse().ok()
    }
}

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|missing| cell.eq_ignore_ascii_case(missing))
}

/// A cell's value with a decimal point if it can have one, and otherwise with a comma.
pub fn with_any_grouping(cell: &str) -> Option<f64> {
    Decimal::Point.parse(cell).or_else(|| Decimal::Comma.parse(cell))
}

pub fn is_number(cell: &str) -> bool {
    with_any_grouping(cell).is_some()
}

/// The decimal mark that a cell proves, if it is a number with only one of them.
pub fn proven_mark(cell: &str) -> Option<Decimal> {
    match (Decimal::Point.parse(cell), Decimal::Comma.parse(cell)) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

/// A cell's value, where a point and a comma alike are the decimal mark.
pub fn with_either_mark(cell: &str) -> Option<f64> {
    cell.parse().ok().or_else(|| cell.replace(',', ".").parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_must_be_thousands() {
        assert_eq!(Decimal::Point.parse("-1,234,567.5"), Some(-1_234_567.5));
        assert_eq!(Decimal::Comma.parse("−1\u{a0}234,5E+01"), Some(-12345.0));
        assert_eq!(proven_mark("0,123"), Some(Decimal::Comma));
        assert_eq!(proven_mark("1.234"), None);
        assert!(!["1,2,3", "1 2", "1.5.2024", "", "5%"].into_iter().any(is_number));
    }
}
