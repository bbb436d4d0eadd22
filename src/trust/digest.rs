//! `algorithm:lowercase-hex` digests.

use aws_lc_rs::digest::{self, Algorithm, SHA256, SHA384, SHA512};

/// A well-formed digest, of which only the algorithm is kept.
pub struct Digest<'a> {
    name: &'a str,
    algorithm: &'static Algorithm,
}

/// Why a digest cannot be compared with any content.
pub enum DigestFault {
    /// The digest is malformed or too weak. The text completes a sentence that starts "the digest".
    Unusable(String),
    UnknownAlgorithm,
}

impl<'a> Digest<'a> {
    pub fn parse(text: &'a str) -> Result<Self, DigestFault> {
        let malformed = || DigestFault::Unusable("does not have the form sha256:<lower-case hex>".into());
        let (name, hex) = text.split_once(':').ok_or_else(malformed)?;
        let algorithm = match name {
            "sha256" => &SHA256,
            "sha384" => &SHA384,
            "sha512" => &SHA512,
            "md5" | "sha1" | "sha224" | "crc32" => {
                return Err(DigestFault::Unusable(format!(
                    "uses {name}, and readers must reject anything weaker than SHA-256"
                )));
            }
            _ => {
                let is_misspelled_sha256 = name.to_lowercase().replace('-', "") == "sha256";
                return Err(if is_misspelled_sha256 { malformed() } else { DigestFault::UnknownAlgorithm });
            }
        };
        let digits = 2 * algorithm.output_len();
        if hex.len() != digits || !hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) {
            return Err(DigestFault::Unusable(format!("needs {digits} lower-case hex digits after {name}:")));
        }
        Ok(Self { name, algorithm })
    }

    /// The digest of these bytes by the same algorithm.
    pub fn of(&self, bytes: &[u8]) -> String {
        format!("{}:{}", self.name, hex::encode(digest::digest(self.algorithm, bytes)))
    }
}

pub fn sha256(bytes: &[u8]) -> impl AsRef<[u8]> + use<> {
    digest::digest(&SHA256, bytes)
}
