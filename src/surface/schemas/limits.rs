//! The bounds that a variant sets on numbers, and on the sizes of strings, lists and objects.

use serde_json::Value;

use super::variant::{Type, Variant, allows_nothing};

/// One end of a range. An upper end is kept negated, so that for both ends greater means tighter.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Bound {
    at: f64,
    is_excluded: bool,
}

impl Bound {
    const OPEN: Self = Self::at(f64::NEG_INFINITY);

    const fn at(at: f64) -> Self {
        Self { at, is_excluded: false }
    }

    fn tighten(&mut self, other: Self) {
        if other > *self {
            *self = other;
        }
    }

    fn in_whole_numbers(self) -> Self {
        Self::at(if self.is_excluded { self.at.floor() + 1.0 } else { self.at.ceil() })
    }
}

/// What a variant allows of one type: of a number its value, of anything else its size.
pub struct Range {
    kind: Type,
    low: Bound,
    high: Bound,
    /// The values of `multipleOf`.
    steps: Vec<f64>,
}

/// A bound that one variant sets and another does not keep to.
pub struct ExceededBound {
    /// Such as "at most 5 items".
    pub bound: String,
    /// The other variant's bound at that end, if it has one.
    pub looser: Option<String>,
}

impl Range {
    pub fn of(variant: &Variant, kind: Type) -> Self {
        let mut range = Self { kind, low: Bound::OPEN, high: Bound::OPEN, steps: Vec::new() };
        let (least, most) = match kind {
            Type::Null | Type::Boolean => return range,
            Type::Integer | Type::Fraction => return range.with_number_bounds(variant),
            Type::String => ("minLength", "maxLength"),
            Type::Array => ("minItems", "maxItems"),
            Type::Object => ("minProperties", "maxProperties"),
        };
        range.low = Bound::at(variant.keyword(least).filter_map(Value::as_f64).fold(0.0, f64::max));
        for most in variant.keyword(most).filter_map(Value::as_f64) {
            range.high.tighten(Bound::at(-most));
        }
        range
    }

    fn with_number_bounds(mut self, variant: &Variant) -> Self {
        let ends = [
            (&mut self.low, "minimum", "exclusiveMinimum", 1.0),
            (&mut self.high, "maximum", "exclusiveMaximum", -1.0),
        ];
        for (end, inclusive, exclusive, sign) in ends {
            for part in &variant.parts {
                // Up to draft 4 the exclusive keyword is a flag on the other. Since then it is a bound itself.
                let exclusive = part.get(exclusive).unwrap_or(&Value::Null);
                if let Some(bound) = part.get(inclusive).and_then(Value::as_f64) {
                    end.tighten(Bound { at: sign * bound, is_excluded: *exclusive == true });
                }
                if let Some(bound) = exclusive.as_f64() {
                    end.tighten(Bound { at: sign * bound, is_excluded: true });
                }
            }
            if self.kind == Type::Integer {
                *end = end.in_whole_numbers();
            }
        }
        self.steps = variant.keyword("multipleOf").filter_map(Value::as_f64).filter(|step| *step > 0.0).collect();
        self
    }

    /// Like [`Self::of`], but with the sizes that follow from the variant's members and items, though no keyword states them.
    pub fn implied_by(variant: &Variant, kind: Type) -> Self {
        let mut range = Self::of(variant, kind);
        let most = match kind {
            Type::Object => {
                range.low.tighten(Bound::at(variant.required().len() as f64));
                allows_nothing(&variant.member(None)).then(|| variant.properties().count())
            }
            Type::Array => (0..=variant.tuple_length()).find(|&index| allows_nothing(&variant.item(index))),
            _ => None,
        };
        if let Some(most) = most {
            range.high.tighten(Bound::at(-(most as f64)));
        }
        range
    }

    pub fn is_empty(&self) -> bool {
        let low = self.low.at;
        let high = self.most();
        let has_no_fraction = self.steps.iter().any(|step| step.fract() == 0.0) || (low == high && low.fract() == 0.0);
        low > high
            || (low == high && (self.low.is_excluded || self.high.is_excluded))
            || (self.kind == Type::Fraction && has_no_fraction)
    }

    pub fn most(&self) -> f64 {
        -self.high.at
    }

    pub fn holds(&self, value: &Value) -> bool {
        let size = match value {
            Value::Null | Value::Bool(_) => return true,
            Value::Number(number) => number.as_f64().unwrap_or_default(),
            Value::String(text) => text.chars().count() as f64,
            Value::Array(items) => items.len() as f64,
            Value::Object(members) => members.len() as f64,
        };
        Bound::at(size) >= self.low
            && Bound::at(-size) >= self.high
            && self.steps.iter().all(|step| divides(*step, size))
    }

    /// Every value, if they are few enough to try one by one.
    pub fn few_values(&self) -> Option<Vec<Value>> {
        match self.kind {
            Type::Null => Some(vec![Value::Null]),
            Type::Boolean => Some(vec![false.into(), true.into()]),
            Type::Integer if self.most() - self.low.at <= 256.0 => {
                let all = (self.low.at as i64..=self.most() as i64).map(Value::from);
                Some(all.filter(|value| self.holds(value)).collect())
            }
            _ => None,
        }
    }

    /// The bounds of `target` that this range goes past.
    pub fn exceeded_bounds(&self, target: &Self) -> Vec<ExceededBound> {
        let mut limits = Vec::new();
        if target.low > self.low {
            limits.extend(target.lower_bound().map(|bound| ExceededBound { bound, looser: self.lower_bound() }));
        }
        if target.high > self.high {
            limits.extend(target.upper_bound().map(|bound| ExceededBound { bound, looser: self.upper_bound() }));
        }
        let own_steps = || self.steps.iter().copied().chain((self.kind == Type::Integer).then_some(1.0));
        let multiple = |step: &f64| format!("a multiple of {step}");
        for step in target.steps.iter().filter(|step| !own_steps().any(|own| divides(**step, own))) {
            limits.push(ExceededBound { bound: multiple(step), looser: self.steps.first().map(multiple) });
        }
        limits
    }

    fn lower_bound(&self) -> Option<String> {
        let is_set = self.low != Bound::OPEN && (self.unit().is_none() || self.low.at > 0.0);
        is_set.then(|| self.describe(if self.low.is_excluded { "above" } else { "at least" }, self.low.at))
    }

    fn upper_bound(&self) -> Option<String> {
        let is_set = self.high != Bound::OPEN;
        is_set.then(|| self.describe(if self.high.is_excluded { "below" } else { "at most" }, self.most()))
    }

    fn unit(&self) -> Option<&'static str> {
        match self.kind {
            Type::String => Some("character"),
            Type::Array => Some("item"),
            Type::Object => Some("member"),
            _ => None,
        }
    }

    fn describe(&self, relation: &str, bound: f64) -> String {
        match self.unit() {
            Some(unit) => format!("{relation} {}", crate::text::count(bound as usize, unit)),
            // Adding zero turns -0 into 0.
            None => format!("{relation} {}", bound + 0.0),
        }
    }
}

/// Within rounding, since 0.3 is no exact multiple of 0.1 in binary.
fn divides(step: f64, number: f64) -> bool {
    let times = number / step;
    (times - times.round()).abs() < 1e-9
}
