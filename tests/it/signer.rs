//! Signs as a publisher would, with a fresh key each time.

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::KeySize;
use aws_lc_rs::signature::{self, EcdsaKeyPair, Ed25519KeyPair, KeyPair, RsaKeyPair, RsaPublicKeyComponents};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::support::merge;

pub struct Signer {
    pub did: String,
    pub jwk: Value,
    pub header: Value,
    sign: Box<Sign>,
}

type Sign = dyn Fn(&[u8]) -> Vec<u8>;

fn base64(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", hex::encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, bytes.as_ref())))
}

fn ecdsa(curve: &str, scheme: &'static signature::EcdsaSigningAlgorithm) -> (Value, Box<Sign>) {
    let key = EcdsaKeyPair::generate(scheme).unwrap();
    let point = &key.public_key().as_ref()[1..];
    let (x, y) = point.split_at(point.len() / 2);
    let jwk = json!({"kty": "EC", "crv": curve, "x": base64(x), "y": base64(y)});
    (jwk, Box::new(move |message| key.sign(&SystemRandom::new(), message).unwrap().as_ref().into()))
}

fn ed25519() -> (Value, Box<Sign>) {
    let key = Ed25519KeyPair::generate().unwrap();
    let jwk = json!({"kty": "OKP", "crv": "Ed25519", "x": base64(key.public_key())});
    (jwk, Box::new(move |message| key.sign(message).as_ref().into()))
}

fn rsa(padding: &'static dyn signature::RsaEncoding) -> (Value, Box<Sign>) {
    let key = RsaKeyPair::generate(KeySize::Rsa2048).unwrap();
    let public = RsaPublicKeyComponents::<Vec<u8>>::from(key.public_key());
    let sign = move |message: &[u8]| {
        let mut signature = vec![0; key.public_modulus_len()];
        key.sign(padding, &SystemRandom::new(), message, &mut signature).unwrap();
        signature
    };
    (json!({"kty": "RSA", "n": base64(public.n), "e": base64(public.e)}), Box::new(sign))
}

impl Signer {
    pub fn new(domain: &str, algorithm: &str) -> Self {
        let (jwk, sign) = match algorithm {
            "ES256" => ecdsa("P-256", &signature::ECDSA_P256_SHA256_FIXED_SIGNING),
            "ES384" => ecdsa("P-384", &signature::ECDSA_P384_SHA384_FIXED_SIGNING),
            "EdDSA" => ed25519(),
            "PS256" => rsa(&signature::RSA_PSS_SHA256),
            "PS384" => rsa(&signature::RSA_PSS_SHA384),
            _ => rsa(&signature::RSA_PKCS1_SHA256),
        };
        let did = format!("did:web:{domain}");
        Self { header: json!({"alg": algorithm, "kid": format!("{did}#key")}), did, jwk, sign }
    }

    pub fn did_document(&self) -> Value {
        let method = json!({"id": "#key", "type": "JsonWebKey2020", "controller": self.did, "publicKeyJwk": self.jwk});
        json!({"id": self.did, "verificationMethod": [method], "assertionMethod": ["#key"]})
    }

    /// A detached JWS over the canonical form.
    pub fn jws(&self, mut header: Value, payload: &Value) -> String {
        merge(&mut header, &self.header);
        let header = base64(header.to_string());
        let message = format!("{header}.{}", base64(serde_json_canonicalizer::to_vec(payload).unwrap()));
        format!("{header}..{}", base64((self.sign)(message.as_bytes())))
    }

    /// Adds AI Catalog's signature object, with these members, to a root or a manifest.
    pub fn sign(&self, holder: &mut Value, members: &Value) {
        let typ = if holder.get("entries").is_some() { "ai-catalog+jws" } else { "ai-catalog-trust-manifest+jws" };
        holder["signature"] = json!({"signer": self.did, "profile": "did-web-v1", "issuedAt": "2026-01-01T00:00:00Z"});
        merge(&mut holder["signature"], members);
        holder["signature"]["jws"] = self.jws(json!({"typ": typ}), holder).into();
    }
}
