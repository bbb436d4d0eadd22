//! Detached JWS (RFC 7515) and JWK (RFC 7517). The cryptography is done by aws-lc.

use std::sync::Arc;

use aws_lc_rs::signature::{self, ParsedPublicKey, RsaPublicKeyComponents, VerificationAlgorithm};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;

use crate::document::{Document, Node};
use crate::text::quote;

pub const ALGORITHMS: [&str; 7] = ["ES256", "ES384", "EdDSA", "Ed25519", "PS256", "PS384", "RS256"];

const MIN_RSA_BYTES: usize = 2048 / 8;
/// The first byte of an ASN.1 sequence, and so of a DER signature.
const DER_SEQUENCE: u8 = 0x30;
/// The first byte of an elliptic curve point that is written as x and then y.
const UNCOMPRESSED_POINT: u8 = 4;

/// Why a text is not a detached JWS.
#[derive(Debug, thiserror::Error)]
pub enum JwsError {
    #[error("it is not a detached JWS of the form header..signature")]
    NotThreeParts,
    #[error("its payload must be detached, as in header..signature")]
    AttachedPayload,
    #[error("it is not unpadded base64url")]
    NotBase64,
    #[error("its header is not a JSON object with distinct members")]
    MalformedHeader,
}

/// Why a published key cannot be used to verify a signature.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum KeyError {
    #[error("the key has no base64url `{0}`")]
    MissingMember(&'static str),
    #[error("the key is not a valid point on its curve")]
    NotOnCurve,
    #[error("the RSA key has fewer than 2048 bits")]
    TooShort,
    #[error("a key of type {} cannot be used with `alg` {algorithm}", quote(.key_type))]
    WrongType { key_type: String, algorithm: String },
    #[error("the published key includes its private part, so anyone can sign with it")]
    Private,
    #[error("the key's own `alg` is not {0}")]
    OtherAlgorithm(String),
    #[error("the key's `use` is not `sig`")]
    NotForSigning,
    #[error("the key's `key_ops` does not allow `verify`")]
    NotForVerifying,
}

/// A JSON Web Signature whose payload is detached: it is written as `header..signature`.
pub struct Jws<'a> {
    /// The header in base64url, which is the form that was signed.
    protected: &'a str,
    header: Arc<Document>,
    signature: Vec<u8>,
}

impl<'a> Jws<'a> {
    pub fn parse(text: &'a str) -> Result<Self, JwsError> {
        let [protected, payload, signature] = text.splitn(4, '.').collect::<Vec<_>>()[..] else {
            return Err(JwsError::NotThreeParts);
        };
        if !payload.is_empty() {
            return Err(JwsError::AttachedPayload);
        }
        let decode = |part| BASE64.decode(part).map_err(|_| JwsError::NotBase64);
        let header = Document::of_json("JWS header", decode(protected)?);
        if !header.root().is_some_and(Node::is_object) || header.repeated_keys().next().is_some() {
            return Err(JwsError::MalformedHeader);
        }
        Ok(Self { protected, header, signature: decode(signature)? })
    }

    pub fn header(&self, name: &str) -> Option<Node<'_>> {
        self.header.root()?.get(name)
    }

    pub fn algorithm(&self) -> &str {
        self.header("alg").map_or("", Node::text)
    }

    /// ECDSA libraries emit ASN.1 by default, where JWS wants r and s side by side.
    pub fn is_der(&self) -> bool {
        self.algorithm().starts_with("ES")
            && self.signature.first() == Some(&DER_SEQUENCE)
            && ![64, 96].contains(&self.signature.len())
    }

    /// Whether this key made the signature over this payload. It is an error if the key does not suit the algorithm.
    pub fn verifies(&self, jwk: Node, payload: &[u8]) -> Result<bool, KeyError> {
        let algorithm = self.algorithm();
        check_use(jwk, algorithm)?;
        let message = format!("{}.{}", self.protected, BASE64.encode(payload));
        let on_curve = |scheme: &'static dyn VerificationAlgorithm, key: Vec<u8>| {
            let key = ParsedPublicKey::new(scheme, key).map_err(|_| KeyError::NotOnCurve)?;
            Ok(key.verify_sig(message.as_bytes(), &self.signature).is_ok())
        };
        let rsa = |scheme| {
            let key = rsa_key(jwk)?;
            Ok(key.verify(scheme, message.as_bytes(), &self.signature).is_ok())
        };
        let key_type = jwk.str("kty").unwrap_or_default();
        let curve = jwk.str("crv").unwrap_or_default();
        match (algorithm, key_type, curve) {
            ("ES256", "EC", "P-256") => on_curve(&signature::ECDSA_P256_SHA256_FIXED, curve_point(jwk)?),
            ("ES384", "EC", "P-384") => on_curve(&signature::ECDSA_P384_SHA384_FIXED, curve_point(jwk)?),
            ("EdDSA" | "Ed25519", "OKP", "Ed25519") => on_curve(&signature::ED25519, decode_member(jwk, "x")?),
            ("PS256", "RSA", _) => rsa(&signature::RSA_PSS_2048_8192_SHA256),
            ("PS384", "RSA", _) => rsa(&signature::RSA_PSS_2048_8192_SHA384),
            ("RS256", "RSA", _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
            _ => {
                let key_type = format!("{key_type} {curve}").trim().to_owned();
                Err(KeyError::WrongType { key_type, algorithm: algorithm.into() })
            }
        }
    }
}

fn decode_member(jwk: Node, name: &'static str) -> Result<Vec<u8>, KeyError> {
    let text = jwk.str(name).ok_or(KeyError::MissingMember(name))?;
    BASE64.decode(text).map_err(|_| KeyError::MissingMember(name))
}

fn curve_point(jwk: Node) -> Result<Vec<u8>, KeyError> {
    let x = decode_member(jwk, "x")?;
    let y = decode_member(jwk, "y")?;
    Ok([vec![UNCOMPRESSED_POINT], x, y].concat())
}

fn rsa_key(jwk: Node) -> Result<RsaPublicKeyComponents<Vec<u8>>, KeyError> {
    let without_leading_zeros =
        |bytes: Vec<u8>| -> Vec<u8> { bytes.into_iter().skip_while(|&byte| byte == 0).collect() };
    let modulus = without_leading_zeros(decode_member(jwk, "n")?);
    let exponent = without_leading_zeros(decode_member(jwk, "e")?);
    if modulus.len() < MIN_RSA_BYTES {
        return Err(KeyError::TooShort);
    }
    Ok(RsaPublicKeyComponents { n: modulus, e: exponent })
}

/// RFC 9864 gives EdDSA over Ed25519 a second name.
fn is_same_algorithm(one: &str, other: &str) -> bool {
    let is_ed25519 = |name: &str| matches!(name, "EdDSA" | "Ed25519");
    one == other || (is_ed25519(one) && is_ed25519(other))
}

fn check_use(jwk: Node, algorithm: &str) -> Result<(), KeyError> {
    if jwk.has("d") {
        Err(KeyError::Private)
    } else if jwk.get("alg").is_some_and(|own| !is_same_algorithm(own.text(), algorithm)) {
        Err(KeyError::OtherAlgorithm(algorithm.into()))
    } else if jwk.get("use").is_some_and(|purpose| purpose.text() != "sig") {
        Err(KeyError::NotForSigning)
    } else if jwk.has("key_ops") && !jwk.list("key_ops").any(|operation| operation.text() == "verify") {
        Err(KeyError::NotForVerifying)
    } else {
        Ok(())
    }
}
