//! Closed sets of values that users name: specs, clients, hosts, formats and levels.

use std::fmt;

use crate::text::{self, closest, quote};

/// An enum whose values a user can name in an option.
pub trait Named: Copy + 'static {
    const ALL: &'static [Self];

    /// The value's name in lower case, as options and reports spell it.
    fn id(self) -> &'static str;

    /// Finds the value with this name, in any letter case.
    fn named(typed: &str) -> Result<Self, UnknownName> {
        let found = Self::ALL.iter().find(|value| value.id().eq_ignore_ascii_case(typed.trim()));
        match found {
            Some(value) => Ok(*value),
            None => Err(UnknownName { typed: typed.into(), known: Self::ALL.iter().map(|value| value.id()).collect() }),
        }
    }
}

/// A name that is not in its set.
#[derive(Debug)]
pub struct UnknownName {
    typed: String,
    known: Vec<&'static str>,
}

impl fmt::Display for UnknownName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} is not one of {}", quote(&self.typed), text::join(&self.known, "or"))?;
        if let Some(suggestion) = closest(&self.typed.to_lowercase(), self.known.iter().copied()) {
            write!(f, "; did you mean `{suggestion}`?")?;
        }
        Ok(())
    }
}

impl std::error::Error for UnknownName {}

/// Declares an enum whose values have names, and are serialised as them.
macro_rules! named_enum {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $id:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis enum $name { $($(#[$variant_meta])* $variant,)* }

        impl $crate::named::Named for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),*];

            fn id(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str($crate::named::Named::id(*self))
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let typed = <String as serde::Deserialize>::deserialize(deserializer)?;
                $crate::named::Named::named(&typed).map_err(serde::de::Error::custom)
            }
        }
    };
}

pub(crate) use named_enum;
