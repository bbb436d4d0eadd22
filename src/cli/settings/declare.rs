//! The macro that declares the options, and the ways in which an option's two values can be merged.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::cli::config::IgnoreItem;
use crate::cli::values::{
    Count, DnsServer, Domain, ExtraReport, FailOn, Map, Moment, PublicAddress, Route, Size, TimeSpan, TokenSource,
};
use crate::hosting::HostChoice;
use crate::profiles::clients::Client;
use crate::profiles::specs::Spec;
use crate::report::Format;

/// Declares `Settings`. Each field is a flag for clap and a key for serde, and is followed by these:
///
/// - `merge`: the function below that combines the command line's value with the file's.
/// - `allowed_in`: the [`AllowedIn`] that says which files may set it.
/// - `undone_by`, for a switch: the flag that makes the file's value count for nothing.
///
/// The fields under `command_line_only` have no key.
macro_rules! declare_settings {
    (
        flags_and_keys {$(
            $(#[$attribute:meta])*
            $field:ident: $type:ty { merge: $merge:ident, allowed_in: $allowed:ident $(, undone_by: $undo:ident)? }
        )*}
        command_line_only {$(
            $(#[$flag_attribute:meta])*
            $flag:ident: $flag_type:ty,
        )*}
    ) => {
        // This is not a doc comment, because clap would print one as the command's description.
        #[derive(clap::Args, Default, serde::Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct Settings {
            $($(#[$attribute])* pub $field: $type,)*
            $($(#[$flag_attribute])* #[serde(skip)] pub $flag: $flag_type,)*
        }

        impl Settings {
            /// Merges a configuration into these settings, which came from the command line.
            pub fn merged_with(self, mut file: Self) -> Self {
                $($(
                    if self.$undo {
                        file.$field = false;
                    }
                )?)*
                Self {
                    $($field: declare::$merge(self.$field, file.$field),)*
                    $($flag: self.$flag,)*
                }
            }

            /// Clears the options that count only in a file that `--config` names, and gives their keys.
            pub fn clear_restricted(&mut self) -> Vec<String> {
                let mut keys = Vec::new();
                $(
                    if declare::AllowedIn::$allowed == declare::AllowedIn::NamedFile
                        && declare::OptionValue::is_set(&self.$field)
                    {
                        self.$field = Default::default();
                        keys.push(stringify!($field).replace('_', "-"));
                    }
                )*
                keys
            }

            /// Lists every path in the options that a configuration can set.
            pub fn paths_mut(&mut self) -> Vec<&mut std::path::PathBuf> {
                let mut paths = Vec::new();
                $(paths.extend(declare::OptionValue::paths_mut(&mut self.$field));)*
                paths
            }

            #[cfg(test)]
            pub fn is_restricted(key: &str) -> bool {
                let declared = [$((stringify!($field), declare::AllowedIn::$allowed),)*];
                declared.contains(&(key.replace('-', "_").as_str(), declare::AllowedIn::NamedFile))
            }
        }
    };
}

pub(super) use declare_settings;

/// The configuration files in which a key counts.
#[derive(PartialEq, Eq)]
pub enum AllowedIn {
    AnyFile,
    /// Only a file that `--config` names. A file that was merely found may come from a stranger's pull request, so it
    /// must not write files, send secrets, call tools or redirect requests.
    NamedFile,
}

/// Takes the command line's value, or the file's if the command line gave none.
pub fn replace<T: OptionValue>(command_line: T, file: T) -> T {
    if command_line.is_set() { command_line } else { file }
}

/// Joins two lists whose order does not matter, or in which the first match wins.
pub fn command_line_first<T>(mut command_line: Vec<T>, file: Vec<T>) -> Vec<T> {
    command_line.extend(file);
    command_line
}

/// Joins two lists in which the last match wins.
pub fn command_line_last<T>(command_line: Vec<T>, mut file: Vec<T>) -> Vec<T> {
    file.extend(command_line);
    file
}

/// Joins two lists of maps. The file's map for a public URL is dropped if the command line maps that URL too.
pub fn replace_same_public_url(command_line: Vec<Map>, mut file: Vec<Map>) -> Vec<Map> {
    file.retain(|Map(from_file)| command_line.iter().all(|Map(typed)| typed.public != from_file.public));
    command_line_last(command_line, file)
}

/// The type of an option, or of one item of it.
pub trait OptionValue {
    fn is_set(&self) -> bool {
        true
    }

    /// Lists the paths in it. A configuration's paths start at its own folder, and must stay in its repository.
    fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        Vec::new()
    }
}

impl OptionValue for bool {
    fn is_set(&self) -> bool {
        *self
    }
}

impl<T: OptionValue> OptionValue for Option<T> {
    fn is_set(&self) -> bool {
        self.is_some()
    }

    fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        self.as_mut().map(T::paths_mut).unwrap_or_default()
    }
}

impl<T: OptionValue> OptionValue for Vec<T> {
    fn is_set(&self) -> bool {
        !self.is_empty()
    }

    fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        self.iter_mut().flat_map(T::paths_mut).collect()
    }
}

impl<K, V> OptionValue for BTreeMap<K, V> {
    fn is_set(&self) -> bool {
        !self.is_empty()
    }
}

impl OptionValue for PathBuf {
    fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        vec![self]
    }
}

impl OptionValue for ExtraReport {
    fn paths_mut(&mut self) -> Vec<&mut PathBuf> {
        let Self((_format, path)) = self;
        vec![path]
    }
}

// These types hold no path.
impl OptionValue for Client {}
impl OptionValue for Count {}
impl OptionValue for DnsServer {}
impl OptionValue for Domain {}
impl OptionValue for FailOn {}
impl OptionValue for Format {}
impl OptionValue for HostChoice {}
impl OptionValue for Map {}
impl OptionValue for Moment {}
impl OptionValue for PublicAddress {}
impl OptionValue for Route {}
impl OptionValue for Size {}
impl OptionValue for Spec {}
impl OptionValue for String {}
impl OptionValue for TimeSpan {}
impl OptionValue for TokenSource {}
impl OptionValue for toml::Spanned<IgnoreItem> {}
