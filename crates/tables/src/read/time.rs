//! Dates and times, as seconds since 1970.

use chrono::format::{Parsed, StrftimeItems};
use chrono::{Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};

use super::record::Typed;

/// Which comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    pub const BOTH: [Self; 2] = [Self::DayFirst, Self::MonthFirst];

    /// The only order in which text is a time.
    pub fn shown_by(text: &str) -> Option<Self> {
        match Self::BOTH.map(|order| seconds(text, order)) {
            [Some(_), None] => Some(Self::DayFirst),
            [None, Some(_)] => Some(Self::MonthFirst),
            _ => None,
        }
    }
}

fn since_1970(moment: NaiveDateTime) -> f64 {
    moment.and_utc().timestamp_micros() as f64 * 1e-6
}

/// Seconds since 1970 as a date and, if it is not midnight, a time. Those of the first day are a time alone.
pub fn time_text(seconds: f64) -> String {
    let form = match seconds {
        0.0..86_400.0 => "%H:%M",
        _ if seconds % 86_400.0 == 0.0 => "%Y-%m-%d",
        _ => "%Y-%m-%d %H:%M",
    };
    let moment = chrono::DateTime::from_timestamp(seconds as i64, 0);
    moment.map_or_else(|| seconds.to_string(), |moment| moment.format(form).to_string())
}

impl Typed {
    /// The seconds of a cell that has a type of time.
    pub fn seconds(self) -> Option<f64> {
        match self {
            Self::Date(date) => Some(since_1970(date.into())),
            Self::Clock(time) => Some(since_1970(NaiveDate::default().and_time(time))),
            Self::Local(moment) | Self::Utc(moment) => Some(since_1970(moment)),
            Self::Duration(seconds) => Some(seconds),
            _ => None,
        }
    }
}

/// The date at the start of some text, which has a year of four digits, and the text after it.
fn leading_date(text: &str, order: DateOrder) -> Option<(NaiveDate, &str)> {
    let numeric = if order == DateOrder::DayFirst { "%d-%m-%Y" } else { "%m-%d-%Y" };
    let forms = match text.find('-') {
        Some(4) => &["%Y-%m-%d"][..],
        _ => &[numeric, "%d-%B-%Y", "%d %B %Y", "%B %d, %Y", "%B %d %Y"],
    };
    let mut dates = forms.iter().filter_map(|form| NaiveDate::parse_and_remainder(text, form).ok());
    dates.find(|(date, _)| date.year() >= 1000)
}

/// A time of day, and the seconds by which its zone is ahead of UTC.
fn clock(text: &str) -> Option<(NaiveTime, i32)> {
    let text = text.replacen(',', ".", 1);
    let forms = match text.ends_with(['M', 'm']) {
        true => ["%I:%M:%S%.f %p", "%I:%M %p"],
        false => ["%H:%M:%S%.f", "%H:%M"],
    };
    let (time, zone) =
        forms.iter().find_map(|form| NaiveTime::parse_and_remainder(&text, form).ok())?;
    let offset = match zone.trim().trim_start_matches("UTC").trim_start_matches("GMT") {
        "" | "Z" => return Some((time, 0)),
        hours if hours.len() == 3 => format!("{hours}:00").parse::<FixedOffset>(),
        offset => offset.parse(),
    };
    Some((time, offset.ok()?.local_minus_utc()))
}

/// Reads a date, a time of day, or both, in one of the usual forms.
pub(super) fn seconds(text: &str, order: DateOrder) -> Option<f64> {
    let mark = text.chars().find(|c| !c.is_ascii_digit())?;
    let text = text.replacen(mark, "-", if matches!(mark, '/' | '.') { 2 } else { 0 });
    let (date, rest) = match mark {
        ':' => (NaiveDate::default(), text.as_str()),
        _ => leading_date(&text, order)?,
    };
    let (time, offset) = match rest.trim_start_matches([' ', 'T', ',', '_']) {
        "" => (NaiveTime::MIN, 0),
        "24:00" | "24:00:00" => (NaiveTime::MIN, -86_400),
        rest => clock(rest)?,
    };
    Some(since_1970(date.and_time(time)) - f64::from(offset))
}

/// Reads a date, a time of day, or both, in a form that the user gives.
pub(super) fn seconds_in_format(text: &str, format: &str) -> Option<f64> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, StrftimeItems::new(format)).ok()?;
    if parsed.timestamp().is_none() {
        // What the format leaves out is the first of its kind. These fail only where it is given.
        if parsed.year().or(parsed.year_mod_100()).is_none() {
            let _ = parsed.set_year(1970);
        }
        if parsed.ordinal().is_none() {
            let _ = parsed.set_month(1);
            let _ = parsed.set_day(1);
        }
        if parsed.hour_mod_12().is_none() {
            let _ = parsed.set_hour(0);
        }
        let _ = parsed.set_minute(0);
    }
    let offset = parsed.offset().unwrap_or(0);
    Some(since_1970(parsed.to_naive_datetime_with_offset(offset).ok()?) - f64::from(offset))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_forms() {
        for text in [
            "1970-01-02",
            "1970/01/02 00:00",
            "1970-01-02T00:00:00Z",
            "1970-01-02 00:00:00 UTC",
            "1970-01-02 01:00:00.0+01:00",
            "1970-01-02 01:00:00+01",
            "02.01.1970 00:00:00,000",
            "2/1/1970 12:00 AM",
            "02-Jan-1970 00:00:00",
            "January 2, 1970",
            "1970-01-01 24:00:00",
        ] {
            assert_eq!(seconds(text, DateOrder::DayFirst), Some(86_400.0), "{text}");
        }
        let read = |text| seconds(text, DateOrder::MonthFirst);
        assert_eq!([read("00:01:30.5"), read("01/02/24")], [Some(90.5), None]);
        assert_eq!(DateOrder::shown_by("03/13/2024"), Some(DateOrder::MonthFirst));
    }

    #[test]
    fn given_forms() {
        for (text, format, expected) in [
            ("02/01/70", "%d/%m/%y", Some(86_400.0)),
            ("1970002 01", "%Y%j %H", Some(90_000.0)),
            ("1970-02", "%Y-%m", Some(31.0 * 86_400.0)),
            ("01:30", "%M:%S", Some(90.0)),
            ("02/01/70 00:00", "%d/%m/%y", None),
        ] {
            assert_eq!(seconds_in_format(text, format), expected, "{text}");
        }
    }
}
